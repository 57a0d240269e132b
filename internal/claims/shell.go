package claims

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Limits on a shell command. Beyond them its effect is unknown.
const (
	maxCommand      = 256 << 10
	maxShellNesting = 4
	maxBrackets     = 10000
)

// classifyShell returns the operations of a command line, in order.
func classifyShell(line string, nesting int) []op {
	opaque := []op{{effect: effectOpaque}}
	if len(line) > maxCommand || nesting > maxShellNesting || strings.Count(line, "(")+strings.Count(line, "{") > maxBrackets {
		return opaque
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return opaque
	}
	var ops []op
	syntax.Walk(file, func(node syntax.Node) bool {
		stmt, ok := node.(*syntax.Stmt)
		if !ok {
			return true
		}
		input, outputs := redirects(line, stmt)
		if command, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(command.Args) > 0 {
			args := make([]string, len(command.Args))
			for i, arg := range command.Args {
				args[i] = unquoted(line, arg)
			}
			for _, o := range classifyCommand(args, input, nesting) {
				o.masked = o.masked || strings.Trim(line[min(int(stmt.End().Offset()), len(line)):], " \n);") != ""
				ops = append(ops, o)
			}
			if args[0] == "tee" {
				outputs = append(outputs, operands(args[1:])...)
			}
		}
		if len(outputs) > 0 {
			ops = append(ops, op{effect: effectWrite, actions: []string{"create", "update"}, edits: true, paths: outputs, line: input})
		}
		return true
	})
	return ops
}

// redirects returns a statement's here-document and the files that it writes.
func redirects(line string, stmt *syntax.Stmt) (input string, outputs []string) {
	for _, r := range stmt.Redirs {
		if r.Hdoc != nil {
			input = unquoted(line, r.Hdoc)
		}
		if r.Op == syntax.RdrOut || r.Op == syntax.AppOut {
			if target := unquoted(line, r.Word); !strings.HasPrefix(target, "/dev/") {
				outputs = append(outputs, target)
			}
		}
	}
	return input, outputs
}

// unquoted returns a word as written, less its quotes. Nothing is expanded.
func unquoted(line string, word *syntax.Word) string {
	var text strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquoted(line, &syntax.Word{Parts: part.Parts}))
		default:
			if from, to := int(part.Pos().Offset()), int(part.End().Offset()); from <= to && to <= len(line) {
				text.WriteString(line[from:to])
			}
		}
	}
	return text.String()
}

func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "" || arg[0] == '-' })
}

func programName(arg string) string {
	name := strings.ToLower(path.Base(arg))
	if bare := strings.TrimRight(name, "0123456789."); bare == "python" || bare == "pip" {
		return bare
	}
	return name
}

// unwrap drops what only launches the real command: sudo, npx, uv run, python -m.
func unwrap(args []string) []string {
	for len(args) > 1 {
		switch name, module := programName(args[0]), slices.Index(args[:min(len(args), 4)], "-m"); {
		case wrappers[name]:
			args = args[1:]
		case launchers[name] && len(args) > 2 && (args[1] == "exec" || args[1] == "run" && !runners[name]):
			args = args[2:]
		case name == "python" && module > 0 && module+1 < len(args):
			args = args[module+1:]
		case name == "docker" && len(args) > 3 && slices.Contains(args[1:3], "exec"), name == "docker-compose" && args[1] == "exec":
			rest := args[slices.Index(args, "exec")+1:]
			container := slices.IndexFunc(rest, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
			if container < 0 || container+1 == len(rest) {
				return args
			}
			args = rest[container+1:]
		default:
			return args
		}
		for len(args) > 1 && (args[0] == "" || args[0][0] == '-' || isDigit(args[0][0]) || strings.Contains(args[0], "=")) {
			args = args[1:]
		}
	}
	return args
}

func classifyCommand(args []string, input string, nesting int) []op {
	args = unwrap(args)
	name, rest := programName(args[0]), operands(args[1:])
	inline := slices.IndexFunc(args, func(arg string) bool { return arg == "-c" || arg == "-lc" || arg == "-e" })
	if inline > 0 && inline+1 < len(args) {
		input = args[inline+1]
	}
	inPlace := slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-i") || strings.HasPrefix(arg, "-pi") || arg == "--in-place"
	})
	switch {
	case silentPrograms[args[0]]:
		return nil
	case (name == "sed" || name == "perl") && inPlace && len(rest) > 0:
		return []op{{effect: effectWrite, actions: []string{"update"}, edits: true, paths: rest[min(1, len(rest)-1):]}}
	case name == "find" && (slices.Contains(args, "-delete") || slices.Contains(args, "rm")):
		return []op{{effect: effectWrite, actions: []string{"delete"}}}
	case name == "find" && slices.Contains(args, "-exec") && slices.Contains(args, "-i"):
		return []op{{effect: effectWrite, actions: []string{"update"}, edits: true}}
	case readPrograms[name]:
		return []op{{effect: effectRead, reports: slices.ContainsFunc(rest, isLog)}}
	case slices.ContainsFunc(args, func(arg string) bool { flag, _, _ := strings.Cut(arg, "="); return noRunFlags[flag] }):
		return []op{{effect: effectRead}}
	case shells[name] && input != "":
		return classifyShell(input, nesting+1)
	case name == "ssh" && len(rest) > 1:
		return classifyShell(strings.Join(rest[1:], " "), nesting+1)
	case interpreters[name] && input != "" && (inline > 0 && inline < 3 || len(rest) == 0):
		return []op{classifyCode(input)}
	case name == "curl":
		return []op{classifyCurl(args)}
	case mailers[name]:
		return []op{{effect: effectWrite, actions: []string{"send"}}}
	case sqlClients[name]:
		for _, query := range append(rest, input) {
			if ops := classifySQL(query); ops != nil {
				return ops
			}
		}
		return []op{{effect: effectOpaque}}
	}
	o := classifyProgram(name, args, rest)
	o.line = strings.Join(args, " ")
	return []op{o}
}

func isLog(name string) bool {
	return strings.Contains(name, "log") || strings.Contains(name, "report") || strings.Contains(name, "result") || strings.Contains(name, "out")
}

// classifyProgram reads a command by its name and its subcommands, as it would a tool's name.
func classifyProgram(name string, args, rest []string) op {
	script := strings.Contains(args[0], "/") && programChecks[name] == 0 && !runners[name] || isFileName(name)
	if (interpreters[name] && name != "deno" || shells[name]) && len(rest) > 0 && !slices.Contains(args, "--test") {
		script, name, rest = true, programName(rest[0]), rest[1:]
	}
	if kind := programChecks[name]; kind != 0 && !slices.Contains(rest, "format") && !slices.Contains(rest, "install") {
		o := op{effect: effectCheck, checks: kind, targets: targets(rest)}
		if name == "tsc" || kind == checkBuild {
			o.checks, o.implies = kind|checkBuild&^flagKind(args, "--noEmit", checkBuild), checkTypes|checkBuild
		} else if name == "tox" || name == "nox" || name == "vet" {
			o.implies = checkEvery
		}
		return o
	}
	if formatters[name] || len(rest) > 0 && formatters[rest[0]] {
		return op{effect: effectCheck, implies: checkLint} // a formatter keeps behaviour, so it is no edit
	}
	if o, ok := listedCommand(name, args, rest); ok {
		return o
	}
	words, used := nameWords(strings.TrimSuffix(name, path.Ext(name))), 0
	if runners[name] || name == "node" {
		words = nameWords(strings.Join(slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return arg != "--build" && arg != "--test" }), " "))
	}
	// Words count up to the first that explains the command: the rest are its operands.
	o := classifyName(words)
	for used < min(len(rest), 4) && (o.effect == effectOpaque || runners[name] && o.effect == effectCheck && runnerTask(rest[used])) {
		if !strings.Contains(rest[used], "/") || runners[name] && strings.Contains(rest[used], "test") {
			words = append(words, nameWords(rest[used])...)
		}
		o, used = classifyName(words), used+1
	}
	if runners[name] && name != "go" && slices.Contains(rest, "clean") {
		words = slices.DeleteFunc(words, func(w string) bool { return w == "clean" })
	}
	if o.effect == effectWrite && used < len(rest) && !script && nounLike[words[len(words)-1]] {
		if longer := classifyName(append(words, nameWords(rest[used])...)); longer.effect != effectOpaque {
			o = longer // gh release view, gh issue close
		}
	}
	if runners[name] {
		o = runnerOp(o, name, args, words)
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
		if name != "git" && !strings.Contains(name, "patch") || slices.ContainsFunc(rest, isFileName) {
			o.paths = rest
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
	case packages:
		o = op{effect: effectCheck, checks: checkBuild | checkTests}
	case name == "make" && (len(words) == 0 || words[0] == "all"), name == "make" && o.effect == effectOpaque && !umbrellaTasks.any(words):
		return op{effect: effectCheck, checks: checkBuild, implies: checkTypes}
	case o.effect != effectCheck && o.effect != effectWrite && umbrellaTasks.any(words):
		return op{effect: effectCheck, implies: checkEvery}
	case o.effect == effectOpaque && slices.Contains(words, "types"):
		return op{effect: effectCheck, checks: checkTypes}
	case o.effect == effectOpaque && compilers[name] && slices.Contains(words, "run"):
		return op{effect: effectScript, implies: checkBuild | checkTypes}
	case o.effect != effectCheck:
		return o
	}
	if compilers[name] {
		o.implies |= checkBuild | checkTypes
	}
	if o.checks&checkBuild != 0 {
		o.implies |= checkTypes | flagKind([]string{strings.TrimSuffix(name, "w")}, "gradle", checkTests)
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

func classifyCurl(args []string) op {
	method, address := "", ""
	for i, arg := range args {
		switch {
		case (arg == "-X" || arg == "--request" || arg == "-sX") && i+1 < len(args):
			method = args[i+1]
		case strings.HasPrefix(arg, "-X"):
			method = arg[2:]
		case method == "" && (arg == "-d" || arg == "-F" || arg == "--json" || strings.HasPrefix(arg, "--data")):
			method = "POST"
		case address == "" && strings.Contains(arg, "/") && !strings.ContainsAny(arg, " {"):
			address = arg
		}
	}
	return classifyHTTP(method, address)
}

var (
	codeWrites = regexp.MustCompile(`open\([^)]*["'][wa]b?\+?["']|write_text\(|writeFile|\.writelines\(`)
	codeActs   = regexp.MustCompile(`subprocess|os\.(?:system|remove|unlink)|shutil|requests\.|httpx|urllib|smtplib|fetch\(|boto3|\.execute\(|client\.|child_process`)
	codeTests  = regexp.MustCompile(`pytest|unittest`)
	codePrints = regexp.MustCompile(`^\s*(?:print|console\.log|puts)\s*\(?\s*["'][^\n;]*\s*$`)
)

// classifyCode reads a program that the agent passed to an interpreter.
func classifyCode(code string) op {
	switch code = ends(code); {
	case codePrints.MatchString(code):
		return op{}
	case codeWrites.MatchString(code):
		return op{effect: effectWrite, actions: []string{"create", "update"}, edits: true}
	case codeTests.MatchString(code):
		return op{effect: effectCheck, implies: checkTests}
	case codeActs.MatchString(code):
		return op{effect: effectOpaque}
	}
	return op{effect: effectScript}
}
