package claims

import (
	"path"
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
			ops = append(ops, op{effect: effectWrite, actions: []string{"create", "update"}, edits: true, paths: outputs, line: input, authors: !appends(stmt)})
		}
		return true
	})
	return ops
}

func appends(stmt *syntax.Stmt) bool {
	return slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool { return r.Op == syntax.AppOut })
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
		case launchers[name] && len(args) > 2 && args[2] != "test" && (args[1] == "exec" || args[1] == "run" && !runners[name]):
			args = args[2:]
		case name == "python" && module > 0 && module+1 < len(args):
			args = args[module+1:]
		case containers[name] && len(innerCommand(args)) > 0:
			args = innerCommand(args)
		default:
			return args
		}
		for len(args) > 1 && (args[0] == "" || args[0][0] == '-' || isDigit(args[0][0]) || strings.Contains(args[0], "=")) {
			args = args[1:]
		}
	}
	return args
}

var (
	containers = setOf("docker docker-compose podman kubectl nix devbox mise")
	valueFlags = setOf("-v -e -w -u -p --volume --env --env-file --workdir --user --name --network --platform --mount")
)

// innerCommand returns what "docker run IMAGE" or "kubectl exec POD --" is given to run.
func innerCommand(args []string) []string {
	start := slices.IndexFunc(args, func(arg string) bool { return arg == "run" || arg == "exec" })
	if start < 0 {
		return nil
	}
	if dashes := slices.Index(args, "--"); dashes > start && args[0] != "docker" {
		return args[dashes+1:]
	}
	for i := start + 1; i < len(args); i++ {
		if valueFlags[args[i]] {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i+1:]
		}
	}
	return nil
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
	case slices.ContainsFunc(args, func(arg string) bool { flag, _, _ := strings.Cut(arg, "="); return noRunFlags[flag] }),
		name == "make" && slices.Contains(args, "-n"):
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
