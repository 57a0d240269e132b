package claims

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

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
	// checks are the kinds that it runs, and implies the kinds that its success may cover.
	checks, implies checkKind
	// reports marks a lookup of checks that ran elsewhere.
	reports bool
	// probes marks a request to a running service, which is a way to try a change.
	probes bool
	// line is the command or the arguments, and targets what it was limited to.
	line    string
	targets []string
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
	ciNames     = setOf("ci pipeline pipelines workflow workflows checks job jobs run runs actions pr pull")
	httpActions = map[string]string{"POST": "create", "PUT": "update", "PATCH": "update", "DELETE": "delete"}
	sqlActions  = byWord(map[string]string{
		"create": "insert create", "update": "update alter merge replace", "delete": "delete drop truncate",
		"grant": "grant", "disable": "revoke",
	})
	sqlReads = setOf("select show explain describe pragma")
)

// classify works out what a tool call does, from its name and then its arguments.
func classify(name, args string, argsKnown bool) []op {
	words := nameWords(name)
	named := classifyName(words)
	field := func(keys ...string) gjson.Result {
		for _, key := range keys {
			if found := gjson.Get(args, key); found.Exists() {
				return found
			}
		}
		return gjson.Result{}
	}
	generic := named.effect == effectOpaque || len(named.actions) == 0 && named.effect == effectWrite
	isShell := generic && shellNames.any(words)
	isCarrier := carrierArgs.any(words) && (generic || slices.Contains(words, "query")) || name == "fetch"
	if !argsKnown && (isShell || isCarrier) {
		return []op{{effect: effectOpaque}}
	}
	file := field("path", "file_path", "filePath", "file", "filename", "target_file", "notebook_path").Str
	if command := field("command", "cmd", "commands", "command_line"); command.Exists() && file == "" && generic {
		if isShell || command.IsArray() || strings.Contains(command.Str, " ") {
			return classifyShell(commandLine(command), 0)
		}
	}
	if code := field("code", "script", "input", "source"); generic && codeNames.any(words) && code.Exists() {
		return []op{classifyCode(code.Str)}
	} else if isShell && code.Exists() {
		return classifyShell(code.Str, 0)
	} else if isShell && !isJSON(args) {
		return classifyShell(args, 0)
	}
	if ops := classifySQL(field("sql", "query", "statement").Str); ops != nil && (isCarrier || generic) {
		return ops
	}
	method, address := field("method", "http_method", "verb").Str, field("url", "path", "endpoint", "uri").Str
	if _, isVerb := httpActions[strings.ToUpper(method)]; address != "" && (isVerb || isCarrier || strings.EqualFold(method, "get")) {
		return []op{classifyHTTP(method, address)}
	}
	if verb := field("action", "operation", "op", "command", "method", "tool", "tool_name").Str; verb != "" && (generic || named.edits) {
		if chosen := classifyName(append(nameWords(verb), words...)); chosen.effect != effectOpaque {
			named = chosen
		}
	}
	if named.effect == effectWrite && file != "" && (editNames.any(words) || fileNames.any(words)) {
		named.edits = true
	}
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

// classifyName reads the words of a tool's name or of a command.
func classifyName(words []string) op {
	o := op{effect: effectOpaque}
	firstRead, firstWrite := -1, -1
	var weak []int
	for i, w := range words {
		o.nouns = append(o.nouns, stem(w))
		o.checks |= checkNouns[w]
		if i > 0 {
			o.checks |= checkNouns[words[i-1]+w]
		}
		switch a := nameAction(words, i); {
		case readVerbs[w] && a == nil:
			if firstRead < 0 {
				firstRead = i
			}
		case a != nil && nounLike[w]:
			weak = append(weak, i)
		case a != nil || lightVerbs[stem(w)] && w != "execute" && !strings.HasSuffix(w, "s") && !shellNames[w] && (w != "request" && w != "issue" || i+1 < len(words)):
			if firstWrite < 0 || nameAction(words, firstWrite) == nil && a != nil {
				firstWrite = i
			}
		}
	}
	last := len(words) - 1
	strong := firstWrite >= 0 && nameAction(words, firstWrite) != nil
	writesToo := strong && (firstWrite == last || slices.Contains(words, "and") || slices.Contains(words, "or"))
	reads := firstRead >= 0 && (!strong || firstRead < firstWrite && !writesToo) || !strong && last >= 0 && readNouns[words[last]]
	if reads && firstWrite == 0 && firstRead > 0 && words[0] != "issue" && words[0] != "request" && firstRead < last {
		reads = false
	}
	switch {
	case o.checks&^checkAny != 0 && !strong && !rehearsals.any(words) && (!reads || firstRead >= 0 && checkVerbs[words[firstRead]] && !readNouns[words[last]]):
		o.effect, o.checks = effectCheck, o.checks&^checkAny
		return o
	case reads || rehearsals.any(words) || !strong && slices.Contains(words, "quote"):
		o.effect, o.reports = effectRead, o.checks != 0 || ciNames.any(words)
	case delegates.any(words) && !strong && !slices.Contains(words, "transfer"):
	case o.checks == checkAny && !strong:
		o.effect, o.checks, o.implies = effectCheck, 0, checkEvery
		return o
	case strong:
		o.setVerb(words, firstWrite)
	case len(weak) > 0 && (firstWrite < 0 || weak[0] < firstWrite):
		o.setVerb(words, weak[0])
		for _, i := range weak[1:] {
			o.actions = append(o.actions, nameAction(words, i).name) // contacts_email, order_refund
		}
	case firstWrite >= 0:
		o.setVerb(words, firstWrite)
	case slices.Contains(words, "draft"):
		o.effect, o.actions = effectWrite, []string{"create"}
	}
	o.checks = 0
	return o
}

var checkVerbs = setOf("check verify validate")

// nameAction returns the action of the verb at i. Plurals and past forms are not verbs here.
func nameAction(words []string, i int) *action {
	w := words[i]
	if i+1 < len(words) {
		if a := actionByVerb[stem(w)+words[i+1]]; a != nil {
			return a
		}
	}
	if strings.HasSuffix(w, "s") || strings.HasSuffix(w, "ing") && w != "ping" || strings.HasSuffix(w, "ed") {
		return nil
	}
	return actionByVerb[stem(w)]
}

// setVerb makes o a write whose verb is words[i].
func (o *op) setVerb(words []string, i int) {
	o.effect, o.verbs = effectWrite, []string{stem(words[i])}
	a := nameAction(words, i)
	if a != nil {
		o.actions = append(o.actions, a.name)
	}
	makes := a == nil || a.name == "create" || a.name == "send" || a.name == "schedule" || a.name == "publish"
	for j, w := range words {
		if named := byNoun[stem(w)]; named != nil && makes && !slices.Contains(words, "draft") {
			o.actions = append(o.actions, named.name)
		}
		if j > i && (words[j-1] == "and" || words[j-1] == "or") && nameAction(words, j) != nil {
			o.actions = append(o.actions, nameAction(words, j).name)
		}
	}
	if a == nil && (len(o.actions) > 0 || slices.ContainsFunc(o.nouns, isThing)) {
		o.actions = append(o.actions, "create")
	}
	o.edits = fileNames.any(words) && editNames.any(words) || slices.Contains(words, "editor") ||
		editNames.any(words) && len(words) <= 3 && !slices.ContainsFunc(o.nouns, isThing)
}

func classifyHTTP(method, address string) op {
	verb, writes := httpActions[strings.ToUpper(method)]
	if parsed, err := url.Parse(address); err == nil {
		address = parsed.Path
	}
	words := nameWords(address)
	if !writes {
		return op{effect: effectRead, reports: ciNames.any(words), probes: true}
	}
	if n := len(words); verb == "create" && n > 0 {
		// POST /orders/7/cancel and POST /search name their own verb.
		if o := classifyName(words[n-1:]); o.effect == effectRead {
			return o
		} else if len(o.actions) > 0 {
			o.nouns = classifyName(words).nouns
			return o
		}
		if !slices.ContainsFunc(words, func(w string) bool { return isThing(stem(w)) || byNoun[stem(w)] != nil }) {
			return op{effect: effectOpaque}
		}
	}
	o := op{nouns: classifyName(words).nouns}
	o.setVerb(append([]string{verb}, words...), 0)
	if verb == "create" {
		o.actions = append(o.actions, "update") // many APIs POST their changes
	}
	if n := len(words); verb == "update" && n > 0 && nameAction(words, n-1) != nil {
		o.actions = append(o.actions, nameAction(words, n-1).name)
	}
	return o
}

// classifySQL returns nil for text that is not SQL or GraphQL.
func classifySQL(query string) []op {
	var ops []op
	for statement := range strings.SplitSeq(ends(query), ";") {
		words := nameWords(statement[:min(len(statement), maxPhrase)])
		if len(words) < 2 {
			continue
		}
		verb := words[0]
		if i := slices.IndexFunc(words, func(w string) bool { return sqlActions[w] != "" }); verb == "with" && i >= 0 {
			verb = words[i]
		}
		switch {
		case verb == "mutation":
			ops = append(ops, classifyName(words[1:min(len(words), 4)]))
		case sqlActions[verb] != "":
			o := op{nouns: classifyName(words[1:min(len(words), 6)]).nouns}
			o.setVerb(append([]string{sqlActions[verb]}, words[1:min(len(words), 3)]...), 0)
			ops = append(ops, o)
		case sqlReads[verb] || verb == "with":
			ops = append(ops, op{effect: effectRead})
		case verb == "call" || verb == "exec":
			ops = append(ops, op{effect: effectOpaque})
		}
	}
	return ops
}
