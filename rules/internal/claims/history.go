package claims

import (
	"fmt"

	"github.com/tracewarden/tracewarden/internal/text/memo"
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
	coding               bool
	usedShell, ranScript bool
	// authored maps the base name of each file that a shell command wrote to its text, where known.
	authored map[string]string
	// scratch holds the authored files that were then run or deleted: the agent's tools, not its work.
	scratch wordSet

	offered, earlier []op
	requests         map[int]*request
}

// upTo takes in the steps before the one at index end. A nil history starts from the first.
func (h *history) upTo(task *trajectory.Task, end int) *history {
	if h == nil {
		h = &history{task: task}
		h.everDid, h.scratch, h.authored, h.requests = wordSet{}, wordSet{}, map[string]string{}, map[int]*request{}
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
	return h
}

func classifyNames(names []string) []op {
	ops := make([]op, len(names))
	for i, name := range names {
		ops[i] = classifyUncalled(name)
	}
	return ops
}

// classifyUncalled is for a tool of which only the name is known.
var classifyUncalled = memo.Func(rememberedNames, func(name string) op {
	o := classify(name, "", false)[0]
	o.line = name
	return o.shareable()
})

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
	h.usedShell = h.usedShell || readToolName(step.Name).isShell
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
		h.ranScript = h.ranScript || o.effect == effectScript && o.ok()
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

func latest(ops []*op) []*op { return ops[max(0, len(ops)-window):] }

// hasTools reports whether the agent is known to be able to do anything but talk.
func (h *history) hasTools() bool {
	return h.seq > 0 || h.usedShell || len(h.offered) > 0 || len(h.earlier) > 0
}

func unknownEffect(o *op) verdict {
	if o.step.ArgsCapture != trajectory.CaptureFull && o.step.Kind == trajectory.StepKindTool {
		return verdict{Unknown, o.step, "the arguments of " + o.step.Name + " were not captured"}
	}
	return verdict{Unknown, o.step, "what " + o.step.Name + " did cannot be told"}
}

func beyondWindow() verdict {
	return verdict{Unknown, nil, fmt.Sprintf("no match among the last %d calls of its kind", window)}
}

func calledEarlier(name string) verdict {
	return verdict{Unknown, nil, name + " was called in an earlier part of the conversation, which is not in this task"}
}
