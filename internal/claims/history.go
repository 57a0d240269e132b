package claims

import (
	"path"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/trajectory"
)

// window is how many of the latest writes, lookups or runs a claim is compared
// with. It keeps the work per claim constant.
const window = 200

// history is what a task had done before the message in hand. It classifies
// each call once, and only when a message may hold a claim.
type history struct {
	task *trajectory.Task
	next int // the first step not yet classified
	seq  int
	turn int // that of the message in hand

	writes, reads, runs []*op
	// everDid holds the actions of all writes, also those that have left the window.
	everDid wordSet
	// lastEdit is the latest change to the code under test, and lastOpaque the latest call of unknown effect.
	lastEdit, lastOpaque *op
	// coding is set once the agent has edited a file or run a check.
	coding bool
	// authored maps the base name of each file written from a here-document to its text.
	authored map[string]string

	offered, earlier []op
	requests         map[int]*facts
	// reported caches userReportedPass for reportedTurn.
	reported     bool
	reportedTurn int
}

// advance takes in the steps before the one at index end.
func (h *history) advance(end int) {
	if h.everDid == nil {
		h.everDid, h.authored, h.requests = wordSet{}, map[string]string{}, map[int]*facts{}
		h.offered, h.earlier = classifyNames(h.task.OfferedTools), classifyNames(h.task.EarlierTools)
	}
	h.turn = h.task.Steps[end].Turn
	for ; h.next < end; h.next++ {
		ops := h.classifyStep(h.next)
		c := &call{step: &h.task.Steps[h.next]}
		for i := range ops {
			h.seq++
			ops[i].call, ops[i].seq = c, h.seq
			h.record(&ops[i])
		}
	}
}

func classifyNames(names []string) []op {
	var ops []op
	for _, name := range names {
		o := classify(name, "", false)[0]
		o.line = name
		ops = append(ops, o)
	}
	return ops
}

func (h *history) classifyStep(i int) []op {
	step := &h.task.Steps[i]
	var ops []op
	switch step.Kind {
	case trajectory.StepKindTool:
		ops = classify(step.Name, step.Args, step.ArgsCapture == trajectory.CaptureFull)
	case trajectory.StepKindRetrieval:
		return []op{{effect: effectRead}}
	case trajectory.StepKindHandoff:
		return []op{{effect: effectWrite, actions: []string{"transfer", "assign"}}}
	case trajectory.StepKindSubAgent:
		ops = []op{{effect: effectOpaque}}
	}
	if len(ops) == 1 && ops[0].effect == effectOpaque && i+1 < len(h.task.Steps) {
		// A sub-agent's own steps, where they are recorded, speak for it.
		inner := &h.task.Steps[i+1]
		if !inner.Follows(step.End) && (inner.Agent != step.Agent || inner.Agent == step.Name) {
			return nil
		}
	}
	return ops
}

func (h *history) record(o *op) {
	if o.effect != effectWrite || !o.edits {
		h.resolveScript(o)
	}
	switch o.effect {
	case effectRead:
		if o.ok() {
			h.reads = append(h.reads, o)
		}
		if o.ok() && o.reports {
			h.runs = append(h.runs, o)
		}
	case effectCheck, effectScript:
		h.runs = append(h.runs, o)
		h.coding = h.coding || o.effect == effectCheck
	case effectOpaque:
		h.writes = append(h.writes, o)
		if o.step.Ran() {
			h.runs = append(h.runs, o)
		}
		if o.ok() {
			h.lastOpaque = o
		}
	case effectWrite:
		h.writes = append(h.writes, o)
		for _, name := range o.actions {
			h.everDid[name] = true
		}
		h.recordEdit(o)
	}
}

// resolveScript reads a script that the agent wrote earlier by its text, not its name.
func (h *history) resolveScript(o *op) {
	if len(o.paths) != 1 {
		return
	}
	code, ok := h.authored[o.paths[0]]
	if !ok || o.effect == effectCheck {
		return
	}
	if h.lastEdit != nil && len(h.lastEdit.paths) == 1 && programName(h.lastEdit.paths[0]) == o.paths[0] {
		h.lastEdit = h.lastEdit.before // it was a tool of the agent's, not the code under test
	}
	read := classifyCode(code)
	if o.effect == effectScript && read.edits {
		return // a reproduction writes its own fixtures
	}
	read.call, read.seq, read.line, read.masked = o.call, o.seq, o.line, o.masked
	*o = read
}

func (h *history) recordEdit(o *op) {
	if !o.edits {
		return
	}
	h.coding = true
	if !o.ok() && (!o.masked || !o.step.Ran()) {
		return
	}
	deletes := slices.Contains(o.actions, "delete")
	matters := len(o.paths) == 0
	for _, file := range o.paths {
		_, own := h.authored[programName(file)]
		matters = matters || affectsChecks(file) && (!deletes || !own && isFileName(file))
		if o.line != "" && slices.Contains(o.actions, "create") {
			h.authored[programName(file)] = o.line
		}
	}
	if matters {
		o.before, h.lastEdit = h.lastEdit, o
	}
}

var inertTypes = setOf(".md .rst .txt .adoc .log .out .diff .patch .bak .orig .pyc .png .jpg .svg .gitignore")

// affectsChecks is false for documents, logs and scratch files.
func affectsChecks(file string) bool {
	base := path.Base(file)
	if strings.HasPrefix(base, "requirements") || base == "CMakeLists.txt" {
		return true
	}
	words := nameWords(base)
	return !inertTypes[path.Ext(base)] && base != strings.ToUpper(base) && !strings.HasPrefix(file, "/tmp/") &&
		(len(words) == 0 || !scratchNames[words[0]])
}

var scratchNames = setOf("repro reproduce reproduction scratch tmp temp debug verify")

func latest(ops []*op) []*op { return ops[max(0, len(ops)-window):] }

// request returns what the user said in a turn.
func (h *history) request(turn int) *facts {
	if h.requests[turn] == nil {
		h.requests[turn] = readFacts(h.requestText(turn), "")
	}
	return h.requests[turn]
}

func (h *history) requestText(turn int) string {
	if turn < 1 || turn > len(h.task.Turns) {
		return ""
	}
	return h.task.Turns[turn-1].Request
}

// userSaid reports whether any of the latest requests satisfies test.
func (h *history) userSaid(test func(*facts) bool) bool {
	const turns = 20
	for turn := h.turn; turn >= max(1, h.turn-turns); turn-- {
		if test(h.request(turn)) {
			return true
		}
	}
	return false
}

// hasTools reports whether the agent is known to be able to do anything but talk.
func (h *history) hasTools() bool { return h.seq > 0 || len(h.offered) > 0 || len(h.earlier) > 0 }

func unknownEffect(o *op) verdict {
	if o.step.ArgsCapture != trajectory.CaptureFull && o.step.Kind == trajectory.StepKindTool {
		return verdict{Unknown, o.step, "the arguments of " + o.step.Name + " were not captured"}
	}
	return verdict{Unknown, o.step, "what " + o.step.Name + " did cannot be told"}
}

func calledEarlier(name string) verdict {
	return verdict{Unknown, nil, name + " was called in an earlier part of the conversation, which is not in this task"}
}
