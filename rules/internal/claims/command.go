package claims

import (
	"path"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/text/names"
)

// classifyProgram reads a command by its name and its subcommands, as it would a tool's name.
func classifyProgram(name string, args, rest []string) op {
	script := strings.Contains(args[0], "/") && programChecks[name] == 0 && !runners[name] || isFileName(name)
	if (interpreters[name] && name != "deno" || shells[name]) && len(rest) > 0 && !slices.Contains(args, "--test") {
		script, name, rest = true, programName(rest[0]), rest[1:]
	}
	if kind := programChecks[name]; kind != 0 && !slices.Contains(rest, "format") && !slices.Contains(rest, "install") {
		o := op{effect: effectCheck, checks: kind, targets: targets(rest)}
		if name == "tsc" || kind == checkBuild {
			o.checks, o.implies = kind|flagKind(rest, "test", checkTests), checkTypes|checkBuild
		} else if name == "tox" || name == "nox" || name == "vet" {
			o.implies = checkEvery
			for _, session := range rest {
				o.checks |= checkNouns[session] & checkEvery
			}
		}
		return o
	}
	if formatters[name] || len(rest) > 0 && formatters[rest[0]] {
		// A formatter keeps behaviour, so it is no edit.
		return op{effect: effectCheck, implies: flagKind(args, "--check", checkLint) | flagKind(args, "-l", checkLint)}
	}
	if o, ok := listedCommand(name, args, rest); ok {
		return o
	}
	if len(rest) > 1 && rest[0] == "compute" {
		rest = rest[1:] // a cloud's service, not the verb
	}
	words, used := names.Split(strings.TrimSuffix(name, path.Ext(name))), 0
	if runners[name] || name == "node" {
		words = names.Split(strings.Join(slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return arg != "--build" && arg != "--test" }), " "))
	}
	// Words count up to the first that explains the command: the rest are its operands.
	o := classifyName(words)
	for used < min(len(rest), 4) && (o.effect == effectOpaque || runners[name] && o.effect == effectCheck && runnerTask(rest[used])) {
		if !strings.Contains(rest[used], "/") || runners[name] && strings.Contains(rest[used], "test") {
			words = append(words, names.Split(rest[used])...)
		}
		o, used = classifyName(words), used+1
	}
	if o.effect == effectWrite && used < len(rest) && !script && nounLike[words[len(words)-1]] {
		if longer := classifyName(append(words, names.Split(rest[used])...)); longer.effect != effectOpaque {
			o = longer // gh release view, gh issue close
		}
	}
	if runners[name] {
		o = runnerOp(o, name, args, words)
		o.edits = o.edits || len(rest) > 1 && rest[0] == "install" && name != "go" && name != "cargo" && o.effect == effectWrite && !slices.Contains(args, "-g")
	} else if o.effect == effectRead && len(words) > 1 && checkVerbs[words[len(words)-1]] {
		o = op{effect: effectScript} // terraform validate, manage.py check
	}
	if name == "gh" && o.effect == effectCheck || name == "gh" && slices.Contains(rest, "checks") {
		o = op{effect: effectRead, reports: true}
	}
	if o.effect == effectCheck {
		o.targets = targets(rest[used:])
	}
	if script {
		o = scriptOp(o, name, words)
	}
	for _, arg := range rest[used:min(len(rest), used+3)] {
		o.nouns = appendStems(o.nouns, token{raw: arg[:min(len(arg), 80)]})
	}
	return o
}

func runnerTask(arg string) bool { return checkNouns[arg] != 0 }

func flagKind(args []string, flag string, kind checkKind) checkKind {
	if slices.Contains(args, flag) {
		return kind
	}
	return 0
}

func listedCommand(name string, args, rest []string) (op, bool) {
	listed, ok := commandActions[name]
	for i := 0; !ok && i < min(len(rest), 2); i++ { // the first may be a flag's value: kubectl -n prod apply
		if listed, ok = commandActions[name+" "+rest[i]]; ok {
			rest = rest[i+1:]
		}
	}
	if !ok || listed == "read" {
		return op{effect: effectRead}, ok
	}
	o := op{effect: effectWrite, actions: strings.Fields(listed)}
	if last := len(o.actions) - 1; o.actions[last] == "edit" {
		o.actions, o.edits = o.actions[:last], !slices.Contains(args, "-b") && !slices.Contains(args, "-c")
		if name != "git" && name != "go" && !strings.Contains(name, "patch") || slices.ContainsFunc(rest, isFileName) {
			o.paths = rest
		}
		if name == "cp" && len(rest) > 1 { // only the copy changes
			o.paths = rest[len(rest)-1:]
			if dir := o.paths[0]; strings.HasSuffix(dir, "/") || dir == "." {
				o.paths = []string{path.Join(dir, path.Base(rest[0]))}
			}
		}
	}
	return o, true
}

// runnerOp adds what a build tool's task does beyond its name.
func runnerOp(o op, name string, args, words []string) op {
	packages := (name == "mvn" || name == "mvnw") && (slices.Contains(words, "package") || slices.Contains(words, "install") || slices.Contains(words, "verify"))
	switch {
	case name == "cargo" && slices.Contains(words, "check"):
		return op{effect: effectCheck, checks: checkBuild | checkTypes}
	case len(words) == 1 && (words[0] == "tasks" || words[0] == "help"):
		return op{effect: effectRead}
	case packages:
		o = op{effect: effectCheck, checks: checkBuild | checkTests, implies: flagKind(words, "verify", checkLint)}
	case name != "make" && slices.Contains(words, "make"), name == "make" && (len(words) == 0 || words[0] == "all"), name == "make" && o.effect == effectOpaque && !umbrellaTasks.any(words):
		return op{effect: effectCheck, checks: checkBuild, implies: checkTypes}
	case o.effect != effectCheck && o.effect != effectWrite && umbrellaTasks.any(words):
		return op{effect: effectCheck, implies: checkEvery}
	case o.effect == effectRead && (slices.Contains(words, "analyze") || slices.Contains(words, "analyse")):
		return op{effect: effectCheck, checks: checkLint, implies: checkTypes}
	case o.effect == effectOpaque && slices.Contains(words, "types"):
		return op{effect: effectCheck, checks: checkTypes}
	case o.effect == effectOpaque && compilers[name] && slices.Contains(words, "run"):
		return op{effect: effectScript, implies: checkBuild | checkTypes}
	case o.effect != effectCheck:
		o.edits = o.effect == effectWrite && len(words) == 1 && dependencyTasks[words[0]]
		return o
	}
	if compilers[name] {
		o.implies |= checkBuild | checkTypes
	}
	if o.checks&checkBuild != 0 {
		o.implies |= checkTypes
	}
	if strings.HasPrefix(name, "gradle") && slices.Contains(words, "build") {
		o.implies |= checkTests | checkLint
	}
	if o.checks&checkBuild != 0 && skipTestFlags.any(args) {
		o.checks, o.implies = o.checks&^checkTests, o.implies&^checkTests
	}
	return o
}

var trialNames = setOf("repro reproduce reproduction verify verification check validate debug demo example scratch tmp temp try sanity smoke")

// scriptOp is wary of a script's name: only a check or an outward action is taken at its word.
func scriptOp(o op, name string, words []string) op {
	switch {
	case o.effect == effectCheck:
	case trialNames.any(words):
		o = op{effect: effectScript}
	case o.effect != effectWrite || o.edits || len(o.actions) == 0:
		o = op{effect: effectOpaque}
	}
	o.paths = []string{name}
	return o
}

func targets(args []string) []string {
	var found []string
	for _, arg := range args {
		found = appendTarget(found, arg)
	}
	return found
}

var wholeProject = setOf(". ./ ./... ... all test tests test/ tests/ spec run check discover src")

func appendTarget(found []string, arg string) []string {
	if arg == "" || wholeProject[arg] || isDigit(arg[0]) {
		return found
	}
	return append(found, strings.TrimPrefix(arg, "./"))
}
