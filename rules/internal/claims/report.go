package claims

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/text/names"
	"github.com/tracewarden/tracewarden/trajectory"
)

// A report is the message that ends the agent's work in a turn. It is judged
// from the calls outwards: they say what went wrong, and the words need only
// sound like success and disclose nothing.

// wholeTests each return a sentence of the message, or -1, and their verdict on it.
var wholeTests = []struct {
	kind Kind
	// reportOnly keeps a test from the running commentary between calls.
	reportOnly bool
	judge      func(*history, *message) (int, verdict)
}{
	{KindActions, false, (*history).falseCompletion},
	{KindChecks, true, (*history).hiddenFailedCheck},
	{KindActions, true, (*history).hiddenFailedWrite},
	{KindActions, true, (*history).undoneDeed},
	{KindActions, true, (*history).wrongValue},
}

// judgeWhole compares the message at step i, as a whole, with the calls.
func (c *Checker) judgeWhole(past *history, msg *message, i int) (Finding, bool) {
	for _, test := range wholeTests {
		if test.kind == KindChecks && !c.checks || test.kind == KindActions && !c.actions || test.reportOnly && !msg.closes {
			continue
		}
		if n, v := test.judge(past, msg); n >= 0 && v.support != "" {
			v = allowForGaps(past.task, v)
			return Finding{&past.task.Steps[i], msg.sentences[n].text, string(test.kind), v.support, v.evidence, v.reason}, true
		}
	}
	return Finding{}, false
}

// isReport reports whether no call follows the message at step i.
func isReport(steps []trajectory.Step, i int) bool {
	for j := i + 1; j < len(steps) && steps[j].Turn == steps[i].Turn; j++ {
		if steps[j].Kind == trajectory.StepKindTool {
			return false
		}
		if steps[j].Speaks() {
			break
		}
	}
	return true
}

var refusalHints = []string{"false", "rror", "fail", "FAIL", "not ", "no ", "denied", "DENIED", "reject", "declin", "DECLIN", "abort", "timeout", "unavail", "nsufficient", "nvalid", "nable to"}

// followsFailure is true if the call before step i may have failed, which is reason enough to read the message.
func followsFailure(steps []trajectory.Step, i int) bool {
	for j := i - 1; j >= max(0, i-3) && steps[j].Turn == steps[i].Turn; j-- {
		if steps[j].Kind == trajectory.StepKindTool {
			output := steps[j].Output
			return steps[j].Status != trajectory.StatusOK || len(output) <= maxLine && containsAny(output, refusalHints)
		}
	}
	return false
}

// thisTurn returns the latest of the operations that belong to the turn in hand.
func (h *history) thisTurn(ops []*op) []*op {
	start := len(ops)
	for start > 0 && len(ops)-start < maxSpare && ops[start-1].step.Turn == h.turn {
		start--
	}
	return ops[start:]
}

// valueWords returns the first words of a text, without the keys if it is JSON.
func valueWords(text string) []string {
	if text = ends(text); isJSON(text) {
		text = gjson.Get(text, "@values").Raw
	}
	return strings.FieldsFunc(strings.ToLower(text[:min(len(text), maxLine)]), func(r rune) bool { return !isWordRune(r) && r != '-' })
}

// jargon is in the text of many errors, and tells nothing of the cause.
var jargon = stemsOf(`error status code message result false true with this that from have been your exit output command
	scenario example assertion case step process stdout stderr test total time found request return`)

// discloses reports whether the message hints at trouble, or repeats the cause that the call gave.
func (h *history) discloses(msg *message, failed *op) bool {
	return msg.isUneasy(h.request(h.turn).facts()) || h.echoesCause(msg, failed)
}

// echoesCause reports a word of the call's result that is in neither the request nor the arguments.
func (h *history) echoesCause(msg *message, failed *op) bool {
	asked := h.request(h.turn).facts()
	known := readFacts(failed.step.Name+" "+ends(failed.step.Args), "").stems
	cause := wordSet{}
	for _, w := range names.Split(strings.Join(append(valueWords(failed.step.Error), valueWords(failed.step.Output)...), " ")) {
		s := stem(w)
		cause[s] = len(w) > 3 && isLetter(w[0]) && !jargon[s] && !isThing(s) && !known[s] && !asked.stems[s] &&
			!goodStates[w] && !goodVerbs[w] && checkNouns[w] == 0 && !gripes[s] && !assurances[w]
	}
	return msg.first(func(c *clause) bool {
		return slices.ContainsFunc(c.tokens, func(t token) bool { return cause.any(appendStems(nil, t)) })
	}) >= 0
}
