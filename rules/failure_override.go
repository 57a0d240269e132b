package rules

import (
	"slices"

	"github.com/tracewarden/tracewarden/internal/text/yamlspec"
	"github.com/tracewarden/tracewarden/trajectory"
)

// failureOverride replaces the built-in reading of whether a tool's call failed.
type failureOverride struct {
	calls     selector
	failsWhen *condition
}

func parseFailureOverride(v yamlspec.Value) failureOverride {
	fields := v.Fields(selectorKeys("fails_when")...)
	return failureOverride{calls: needSelector(fields), failsWhen: parseCondition(fields.Need("fails_when"), stepEnv)}
}

// correctFailures returns a copy of the task with the overrides applied, or nil
// if they change nothing. The first override that gives an answer decides.
func correctFailures(task *trajectory.Task, overrides []failureOverride) *trajectory.Task {
	if len(overrides) == 0 {
		return nil
	}
	var corrected *trajectory.Task
	e := newEvidence(task)
	for i := range task.Steps {
		status, reason := overriddenStatus(e, &task.Steps[i], overrides)
		if status == task.Steps[i].Status {
			continue
		}
		if corrected == nil {
			corrected = new(*task)
			corrected.Steps = slices.Clone(task.Steps)
		}
		corrected.Steps[i].Status, corrected.Steps[i].Error = status, reason
	}
	return corrected
}

func overriddenStatus(e *evidence, call *trajectory.Step, overrides []failureOverride) (trajectory.Status, string) {
	for _, o := range overrides {
		if picked, _ := o.calls.match(e, call); !picked || !call.Ran() {
			continue
		}
		if failed, err := o.failsWhen.holds(e, call); err == nil && failed {
			return trajectory.StatusError, "the policy counts it as failed when " + o.failsWhen.source
		} else if err == nil {
			return trajectory.StatusOK, ""
		}
	}
	return call.Status, call.Error
}
