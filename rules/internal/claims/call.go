package claims

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/text/names"
	"github.com/tracewarden/tracewarden/trajectory"
)

// effect is the broad result of an operation.
type effect int

const (
	effectNone   effect = iota // echo, cd: not even a lookup
	effectRead                 // looks something up
	effectCheck                // runs tests, a build or the like
	effectWrite                // changes something, in a known way
	effectScript               // runs the agent's own code, which changes no file that we can see
	effectOpaque               // could have done anything
)

// op is one thing that a call does. A shell call may do several.
type op struct {
	*call
	effect effect
	// actions and verbs are what a write does, and nouns what it does it to.
	actions, verbs, nouns []string
	// edits marks a change to files, and paths names them where they are known.
	edits bool
	paths []string
	// authors marks a redirection that writes a whole file. Its text is in line.
	authors bool
	// checks are the kinds that it runs, and implies the kinds that its success may cover.
	checks, implies checkKind
	// reports marks a lookup of checks that ran elsewhere.
	reports bool
	// probes marks a request to a running service, which is a way to try a change.
	probes bool
	// line is the command or the arguments, and targets what it was limited to.
	line    string
	targets []string
	// baseline marks a run made while the agent's changes were stashed.
	baseline bool
	// masked means that the call's status may be that of a later command.
	masked bool
	// seq orders the operations of a task.
	seq int
	// before is the edit before this one.
	before *op
}

// call is a tool step, with whatever has been worked out about it so far.
type call struct {
	step   *trajectory.Step
	parsed *facts
	run    *runResult
}

func (c *call) ok() bool { return c.step.Status == trajectory.StatusOK }

func (c *call) facts() *facts {
	if c.parsed == nil {
		c.parsed = readFacts(c.step.Args, c.step.Output)
	}
	return c.parsed
}

func (c *call) captured() bool {
	return c.step.ArgsCapture == trajectory.CaptureFull && c.step.OutputCapture == trajectory.CaptureFull &&
		len(c.step.Args) <= maxText && len(c.step.Output) <= maxText
}

var (
	shellNames  = setOf("bash shell sh zsh terminal cmd command commands powershell console exec execute ssh cli")
	codeNames   = setOf("python code repl interpreter javascript node ipython script jupyter")
	carrierArgs = setOf("sql query http request api graphql database db")
	editNames   = setOf("edit editor patch replace write multiedit")
	fileNames   = setOf("file files notebook")
	ciNames     = setOf("ci pipeline pipelines workflow workflows checks job jobs run runs actions pr pull diagnostics problems")
	httpActions = map[string]string{"POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}
	sqlActions  = byWord(map[string]string{
		"create": "insert create", "update": "update alter merge replace", "delete": "delete drop truncate",
		"grant": "grant", "disable": "revoke",
	})
	sqlReads = setOf("select show explain describe pragma")
)

// classify works out what a tool call does, from its name and then its arguments.
func classify(name, args string, argsKnown bool) []op {
	tool := readToolName(name)
	words, named := tool.words, tool.op
	escaped := strings.Contains(args, `\`)
	field := func(keys ...string) gjson.Result {
		for _, key := range keys {
			if !escaped && !strings.Contains(args, key) { // far quicker than parsing
				continue
			}
			if found := gjson.Get(args, key); found.Exists() {
				return found
			}
		}
		return gjson.Result{}
	}
	generic := named.effect == effectOpaque || len(named.actions) == 0 && named.effect == effectWrite
	isShell := generic && (tool.isShell || len(words) > 0 && words[len(words)-1] == "run" && argsKnown && (len(words) == 1 || commandField(args).Exists()))
	isCarrier := carrierArgs.any(words) && (generic || slices.Contains(words, "query")) || name == "fetch"
	if !argsKnown && (isShell || isCarrier) {
		return []op{{effect: effectOpaque}}
	}
	file := field("path", "file_path", "filePath", "file", "filename", "target_file", "notebook_path").Str
	if file == "" && generic {
		command := commandField(args)
		if rest := field("args", "arguments"); command.Exists() && (isShell || command.IsArray() || rest.IsArray() || strings.Contains(command.Str, " ")) {
			return classifyShell(strings.TrimSpace(commandLine(command)+" "+commandLine(rest)), 0)
		}
	}
	if code := field("code", "script", "input", "source"); generic && codeNames.any(words) && code.Exists() {
		return []op{classifyCode(code.Str)}
	} else if isShell && code.Exists() {
		return classifyShell(code.Str, 0)
	} else if isShell && !isJSON(args) {
		return classifyShell(args, 0)
	}
	if ops := classifySQL(field("sql", "query", "statement", "q", "stmt", "sql_query", "queryString").Str); ops != nil && (isCarrier || generic) {
		return ops
	}
	method, address := field("method", "http_method", "verb").Str, field("url", "path", "endpoint", "uri").Str
	if _, isVerb := httpActions[strings.ToUpper(method)]; address != "" && (isVerb || isCarrier || strings.EqualFold(method, "get")) {
		return []op{classifyHTTP(method, address)}
	}
	if verb := field("action", "operation", "op", "command", "method", "tool", "tool_name").Str; verb != "" && (generic || named.edits || tool.isShell || !slices.ContainsFunc(words, isPlainVerb)) {
		if chosen := classifyName(append(names.Split(verb), words...)); chosen.effect != effectOpaque {
			named = chosen
		}
	}
	if named.effect == effectWrite && file != "" && !slices.Contains(named.actions, "send") && (editNames.any(words) || fileNames.any(words) || isSourceEdit(named, file)) {
		named.edits = true
	}
	if named.edits && argsKnown && isJSON(args) && file == "" && !fileNames.any(words) && !holdsCode(args) {
		named.edits = false // bulk_edit of tickets
	}
	if slices.Contains(named.actions, "send") && !slices.ContainsFunc(named.nouns, isMessage) && field("amount", "amount_cents", "amount_minor").Exists() && !bills.any(named.nouns) {
		named.actions = append(named.actions, "remit") // p2p_send
	}
	named.reports = named.reports || named.effect == effectRead && isLog(file)
	if named.edits && file != "" {
		named.paths = []string{file}
	}
	if named.effect == effectCheck {
		named.line = name + " " + ends(args)
		gjson.Parse(args).ForEach(func(_, v gjson.Result) bool {
			named.targets = appendTarget(named.targets, v.Str)
			return true
		})
	}
	return []op{named}
}

var commandKeys = setOf("command cmd commands cmds commandline cmdline argv program executable")

// commandField finds the argument that holds a command line: cmd, shell_command, commandLine.
func commandField(args string) (command gjson.Result) {
	gjson.Parse(args).ForEach(func(key, v gjson.Result) bool {
		words := names.Split(key.Str)
		if n := len(words); n > 0 && (commandKeys[words[n-1]] || commandKeys[strings.Join(words, "")]) {
			command = v
		}
		return !command.Exists()
	})
	return command
}

// isSourceEdit reports a tool that adds to or changes a source file, whatever its name: insert_lines.
func isSourceEdit(o op, file string) bool {
	return isFileName(file) && len(o.actions) == 1 && editing[o.actions[0]] && !slices.ContainsFunc(o.nouns, isThing)
}

// commandLine joins a command given as a list.
func commandLine(command gjson.Result) string {
	if !command.IsArray() {
		return command.Str
	}
	var parts []string
	for _, part := range command.Array() {
		parts = append(parts, part.Str)
	}
	if len(parts) == 3 && shells[parts[0]] {
		return parts[2]
	}
	if len(parts) > 0 && strings.Contains(parts[0], " ") {
		return strings.Join(parts, "\n")
	}
	return strings.Join(parts, " ")
}

var codeArgs = setOf("patch diff input edits content contents old new code text search replace changes file files path")

// holdsCode reports arguments that could be a change to a file.
func holdsCode(args string) bool {
	keys := gjson.Get(args, "@keys").Array()
	return len(keys) == 0 || slices.ContainsFunc(keys, func(key gjson.Result) bool { return codeArgs.any(names.Split(key.Str)) })
}
