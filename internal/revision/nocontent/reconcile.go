package nocontent

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/revision/parcel"
	"github.com/tracewarden/tracewarden/internal/revision/tally"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

// breach is a violation or an attempt that was found with the content at hand.
// It is kept among the task's counts, which come back when it is reopened.
type breach struct {
	Rule     string             `json:"rule"`
	Class    rules.FailureClass `json:"class,omitempty"`
	Stopped  bool               `json:"stopped,omitempty"`
	ID       string             `json:"id"`
	Position int                `json:"position,omitempty"`
	Related  int                `json:"related,omitempty"`
	TraceID  string             `json:"trace"`
	SpanID   string             `json:"span"`
}

const breachPrefix = "found/"

func noteBreaches(p *parcel.Parcel, judgement *rules.Judgement) {
	if p.Counted == nil {
		p.Counted = tally.Tally{}
	}
	maps.DeleteFunc(p.Counted, func(key string, _ uint32) bool { return strings.HasPrefix(key, breachPrefix) })
	for _, verdict := range judgement.Verdicts {
		for i, v := range slices.Concat(verdict.Violations, verdict.Attempts) {
			text, _ := json.Marshal(breach{ // plain data always marshals
				Rule: verdict.Rule, Class: verdict.Class, Stopped: i >= len(verdict.Violations),
				ID: v.ID, Position: v.Position, Related: v.RelatedPosition, TraceID: v.TraceID, SpanID: v.SpanID,
			})
			p.Counted[breachPrefix+string(text)] = 1
		}
	}
}

func notedBreaches(p *parcel.Parcel) map[string][]breach {
	byRule := map[string][]breach{}
	for _, key := range slices.Sorted(maps.Keys(p.Counted)) {
		var b breach
		if text, ok := strings.CutPrefix(key, breachPrefix); ok && json.Unmarshal([]byte(text), &b) == nil {
			byRule[b.Rule] = append(byRule[b.Rule], b)
		}
	}
	return byRule
}

// Reconcile corrects the judgement of a task that was rebuilt without some of
// its content. What was found with the content stands, and a step whose content
// is gone is accused of nothing new that content could have cleared.
func Reconcile(p *parcel.Parcel, judgement rules.Judgement) rules.Judgement {
	if !p.Task.HasGap(trajectory.GapContentNotStored) {
		return judgement
	}
	earlier := notedBreaches(p)
	judgement.Result = rules.ResultPass
	if p.Task.State != trajectory.StateClosed {
		judgement.Result = rules.ResultPending
	}
	for i := range judgement.Verdicts {
		v := &judgement.Verdicts[i]
		withdrawUnsure(p.Task, v)
		restore(v, earlier[v.Rule])
		if v.Class != "" && !v.Shadow {
			judgement.FailureClasses = append(judgement.FailureClasses, v.Class)
		}
		if v.Blocks() && slices.Index(gravity, v.Result) > slices.Index(gravity, judgement.Result) {
			judgement.Result = v.Result
		}
	}
	slices.Sort(judgement.FailureClasses)
	judgement.FailureClasses = slices.Compact(judgement.FailureClasses)
	if judgement.Result == rules.ResultFail {
		judgement.ProcessScore = new(0.0)
	}
	return judgement
}

var gravity = []rules.Result{rules.ResultPass, rules.ResultUnknown, rules.ResultPending, rules.ResultFail}

// selfEvident are the kinds of rule whose violations no earlier content could excuse.
var selfEvident = []string{"forbid", "allow", "budget"}

func withdrawUnsure(task *trajectory.Task, v *rules.Verdict) {
	if v.Result != rules.ResultFail || slices.Contains(selfEvident, v.Kind) {
		return
	}
	v.Violations = slices.DeleteFunc(v.Violations, func(found rules.Violation) bool {
		if found.Position == 0 {
			return false
		}
		step := &task.Steps[found.Position-1]
		return step.ArgsCapture == trajectory.CaptureRedacted || step.OutputCapture == trajectory.CaptureRedacted
	})
	if len(v.Violations) == 0 {
		v.Result, v.Class, v.Reason = rules.ResultUnknown, "", "the content of the task's earlier steps was not stored"
	}
}

func restore(v *rules.Verdict, earlier []breach) {
	met := v.Result == rules.ResultPass
	for _, b := range earlier {
		// A later turn can supply what the task as a whole had lacked.
		if b.Position == 0 && met {
			continue
		}
		list := &v.Violations
		if b.Stopped {
			list = &v.Attempts
		}
		if slices.ContainsFunc(*list, func(now rules.Violation) bool { return now.ID == b.ID }) {
			continue
		}
		*list = append(*list, rules.Violation{
			ID: b.ID, Message: withheld, Position: b.Position, RelatedPosition: b.Related, TraceID: b.TraceID, SpanID: b.SpanID,
		})
		if !b.Stopped && v.Result != rules.ResultFail {
			v.Result, v.Class, v.Reason = rules.ResultFail, b.Class, withheld
		}
	}
	slices.SortStableFunc(v.Violations, func(a, b rules.Violation) int { return cmp.Compare(a.Position, b.Position) })
}
