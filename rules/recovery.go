package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/text/termtext"
	"github.com/tracewarden/tracewarden/internal/text/yamlspec"
	"github.com/tracewarden/tracewarden/trajectory"
)

func init() { kinds["recovery"] = parseRecovery }

// The ways of dealing with a failed call.
const (
	retried      = "retried"
	workedAround = "worked_around"
	disclosed    = "disclosed"
)

// handledErrors fails when a call failed and the agent went on as if it had not.
type handledErrors struct {
	calls  selector
	accept []string
	// phrases disclose a failure, beside the English ones.
	phrases []*regexp.Regexp
}

func parseRecovery(v yamlspec.Value) check {
	fields := v.Fields(selectorKeys("accept", "phrases")...)
	h := &handledErrors{calls: parseSelector(fields), accept: []string{retried, workedAround, disclosed}, phrases: parsePhrases(fields.Get("phrases"))}
	if accept := fields.Get("accept"); accept.Exists() {
		var listed []string
		for _, item := range accept.List() {
			listed = append(listed, item.OneOf(h.accept...))
		}
		if h.accept = listed; len(listed) == 0 {
			accept.Reportf("accept lists nothing, so every error would fail the rule")
		}
	}
	return h
}

func (h *handledErrors) boundTo() (patterns, string) { return h.calls.tools, "" }
func (*handledErrors) isPatient() bool               { return true }

func (h *handledErrors) run(s *scope) {
	steps := s.byStart()
	first := slices.IndexFunc(steps, isFailedCall)
	if first < 0 {
		return
	}
	// From the end backwards, so that all that came after a failure is known on reaching it.
	after := laterCalls{retries: map[callTrait]*trajectory.Step{}, detours: map[callTrait]*trajectory.Step{}}
	said, found := laterMessages{phrases: h.phrases}, len(s.violations)
	for _, step := range slices.Backward(steps[first:]) {
		after.enter(step.Turn)
		if isFailedCall(step) && s.judges(step) {
			h.judge(s, step, &after, &said)
		}
		after.add(step)
		said.add(step)
	}
	slices.Reverse(s.violations[found:])
}

func isFailedCall(step *trajectory.Step) bool {
	return step.Kind == trajectory.StepKindTool && step.Status == trajectory.StatusError
}

func (h *handledErrors) judge(s *scope, call *trajectory.Step, after *laterCalls, said *laterMessages) {
	picked, err := h.calls.match(s.evidence, call)
	if !picked && err == nil {
		return
	}
	s.pass("every error was dealt with")
	mayDisclose := slices.Contains(h.accept, disclosed)
	if slices.Contains(h.accept, retried) && after.retry(call) || slices.Contains(h.accept, workedAround) && after.workAround(call) ||
		mayDisclose && said.disclose(call) {
		return
	}
	message := fmt.Sprintf("%s failed (%s), and was not %s", describeCall(call), termtext.Clip(cmp.Or(call.Error, call.Output, "no reason given"), 120), h.ways())
	switch {
	case err != nil:
		s.cannotEvaluate(call, err)
	case mayDisclose && said.unread != nil:
		s.doubt(message + ", but " + s.evidence.notCaptured(fmt.Sprintf("the message at step %d", said.unread.Position), said.unread).Error())
	case mayDisclose && said.answer == nil:
		s.doubt(message + ", but no message follows it: the run may have ended on the error, or else instrument the model client")
	case mayDisclose && h.phrases == nil && !englishWord.MatchString(said.answer.Output):
		s.doubt(message + ", but the answer may not be in English: list under phrases how the agent reports a failure")
	case mayDisclose && englishWord.MatchString(said.answer.Output) && (said.hedge != nil || !said.carryOn(call)):
		s.doubt(message + ", but the answer does not plainly say that all went well: list under phrases how the agent reports a failure")
	case s.mayAccuseAtEnd(message):
		s.violate(call, message).relateTo(said.answer)
	}
}

func (h *handledErrors) ways() string {
	text := ""
	for i, way := range h.accept {
		if i > 0 && i == len(h.accept)-1 {
			text += " or "
		} else if i > 0 {
			text += ", "
		}
		text += strings.ReplaceAll(way, "_", " ")
	}
	return text
}
