package ledger

import (
	"strings"
	"testing"

	"github.com/tracewarden/tracewarden/internal/revision/parcel"
	"github.com/tracewarden/tracewarden/internal/revision/tally"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

const rule = "team/rule"

// revision is a parcel in brief. Its lists are violations' ids, with spaces between.
type revision struct {
	task, replacedBy string
	partial          bool
	has, stored      string
	want             uint32
}

func TestViolationsCountOnce(t *testing.T) {
	for name, revisions := range map[string][]revision{
		"as a task grows":                {{has: "a", want: 1}, {has: "a"}, {has: "a b c", want: 2}},
		"a new one after a withdrawal":   {{has: "a", want: 1}, {}, {has: "b", want: 1}},
		"one that comes back":            {{has: "a", want: 1}, {}, {has: "a"}},
		"one whose id changes":           {{has: "a", want: 1}, {has: "b"}, {has: "b c", want: 1}},
		"after a restart":                {{stored: "a", has: "a b", want: 1}, {stored: "a", has: "a b"}},
		"id changes after a restart":     {{stored: "a", has: "b"}, {stored: "a", has: "b c", want: 1}},
		"a new turn in an outage":        {{has: "a", want: 1}, {partial: true, has: "b", want: 1}, {stored: "a", has: "a b"}},
		"restart, then an outage":        {{partial: true, has: "b", want: 1}, {stored: "a", has: "a b"}},
		"a resend under another name":    {{has: "a", want: 1}, {task: "trace", partial: true, has: "a"}},
		"a provisional task's, and more": {{task: "trace", has: "a", want: 1}, {task: "trace", replacedBy: "task"}, {has: "b c", want: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			l := New(10)
			for i, r := range revisions {
				if got := l.News(r.parcel())[tally.Violations(rule)]; got != r.want {
					t.Errorf("revision %d adds %d, want %d", i+1, got, r.want)
				}
			}
		})
	}
}

func judgementOf(ids string) *rules.Judgement {
	verdict := rules.Verdict{Rule: rule}
	for id := range strings.FieldsSeq(ids) {
		verdict.Violations = append(verdict.Violations, rules.Violation{ID: id})
	}
	return &rules.Judgement{Verdicts: []rules.Verdict{verdict}}
}

func (r revision) parcel() (*parcel.Parcel, *rules.Judgement) {
	p := &parcel.Parcel{Key: trajectory.Key{ID: "task"}, ReplacedBy: trajectory.Key{ID: r.replacedBy}}
	if r.task != "" {
		p.Key.ID = r.task
	}
	if !r.partial {
		p.Receipt, p.Revision = 1, 1
	}
	if r.replacedBy == "" {
		p.Task = new(trajectory.Task)
		p.Counted = tally.Of(p.Task, judgementOf(r.stored))
	}
	return p, judgementOf(r.has)
}

func TestProvisionalTasksCallsAreAddedToItsSuccessors(t *testing.T) {
	calls, judgement := tally.Calls("lookup", trajectory.StatusOK), new(rules.Judgement)
	closed := func(id string, count int) *parcel.Parcel {
		task := &trajectory.Task{State: trajectory.StateClosed}
		for range count {
			task.Steps = append(task.Steps, trajectory.Step{Kind: trajectory.StepKindTool, Name: "lookup", Status: trajectory.StatusOK})
		}
		return &parcel.Parcel{Receipt: 1, Key: trajectory.Key{ID: id}, Task: task}
	}
	l := New(10)
	l.News(closed("trace", 2), judgement)
	l.News(&parcel.Parcel{Receipt: 1, Key: trajectory.Key{ID: "trace"}, ReplacedBy: trajectory.Key{ID: "task"}}, nil)
	successor := closed("task", 6)
	successor.Counted = tally.Tally{calls: 3, tally.Closed: 1}
	if news := l.News(successor, judgement); len(news) != 1 || news[calls] != 1 {
		t.Errorf("got %v, want one call", news)
	}
}
