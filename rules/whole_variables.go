package rules

import (
	"fmt"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"

	"github.com/tracewarden/tracewarden/trajectory"
)

const endStateRemedy = "set tracewarden.end_state on a span, or post it with the task's outcome"

var stepList = cel.ListType(cel.MapType(cel.StringType, cel.DynType))

// wholeVariables are for conditions on all that happened in a scope.
var wholeVariables = map[string]variable{
	"steps": {celType: stepList, value: func(b *bindings) (any, bool) {
		return b.describeSteps(func(*trajectory.Step) bool { return true }), true
	}},
	"calls": {celType: stepList, value: func(b *bindings) (any, bool) {
		return b.describeSteps(func(s *trajectory.Step) bool { return s.Kind == trajectory.StepKindTool && s.Ran() }), true
	}},
}

func (b *bindings) describeSteps(wanted func(*trajectory.Step) bool) []any {
	described := []any{}
	for step := range b.scope.judged {
		if wanted(step) {
			described = append(described, map[string]any{
				"kind": string(step.Kind), "name": step.Name, "agent": step.Agent, "status": string(step.Status), "error": step.Error,
				"approval": string(step.Approval), "position": step.Position, "turn": step.Turn,
				"start": step.Start, "end": step.End, "duration": step.End.Sub(step.Start), "attributes": step.Attributes,
				"args": b.content("args", step, &step.Args, step.ArgsCapture), "output": b.content("output", step, &step.Output, step.OutputCapture),
			})
		}
	}
	return described
}

// content is an error in place of what was not captured, so that only an expression which reads it is unknown.
func (b *bindings) content(name string, step *trajectory.Step, text *string, capture trajectory.Capture) any {
	if capture == trajectory.CaptureFull {
		return b.parse(text)
	}
	return types.WrapErr(fmt.Errorf("%s at step %d is %w: %s", name, step.Position, errNotCaptured, b.evidence.task.Advice(trajectory.NeedContent)))
}
