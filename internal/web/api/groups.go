package api

import (
	"context"
	"encoding/json"

	"github.com/tracewarden/tracewarden/internal/analysis/report"
)

// AgentGroups are built from the store's batches. Their JSON has only the figures that those give.
type AgentGroups []report.Group

// MarshalJSON implements [json.Marshaler].
func (groups AgentGroups) MarshalJSON() ([]byte, error) { return marshalEach(groups, figuresOf) }

// VersionGroups are like [AgentGroups], with more figures.
type VersionGroups []report.Group

// MarshalJSON implements [json.Marshaler].
func (groups VersionGroups) MarshalJSON() ([]byte, error) {
	return marshalEach(groups, versionFiguresOf)
}

func marshalEach[T any](groups []report.Group, pick func(report.Group) T) ([]byte, error) {
	picked := make([]T, len(groups))
	for i, g := range groups {
		picked[i] = pick(g)
	}
	return json.Marshal(picked)
}

// Comparison has its sides in JSON as [VersionGroups] does.
type Comparison struct{ *report.Comparison }

// MarshalJSON implements [json.Marshaler].
func (c Comparison) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		*report.Comparison
		Baseline  versionFigures `json:"baseline"`
		Candidate versionFigures `json:"candidate"`
	}{c.Comparison, versionFiguresOf(c.Baseline), versionFiguresOf(c.Candidate)})
}

type groupFigures struct {
	Name             string            `json:"name"`
	Key              map[string]string `json:"key"`
	Tasks            int               `json:"tasks"`
	Cases            int               `json:"cases"`
	CriticalFailures *int              `json:"critical_failures"`
	CostPerSuccess   *float64          `json:"cost_per_success"`
	CostedTasks      int               `json:"costed_tasks"`
	report.Rates
	Rules   []report.RuleFigures `json:"rules"`
	CostUSD report.Spread        `json:"cost_usd"`
	Trend   []report.Period      `json:"trend,omitempty"`
}

type versionFigures struct {
	groupFigures
	PassAtK  map[int]float64 `json:"pass_at_k"`
	PassHatK map[int]float64 `json:"pass_hat_k"`
	Steps    report.Spread   `json:"steps"`
	Tokens   report.Spread   `json:"tokens"`
	Seconds  report.Spread   `json:"seconds"`
}

func figuresOf(g report.Group) groupFigures {
	return groupFigures{g.Name, g.Key, g.Tasks, g.Cases, g.CriticalFailures, g.CostPerSuccess, g.CostedTasks, g.Rates, g.Rules, g.CostUSD, g.Trend}
}

func versionFiguresOf(g report.Group) versionFigures {
	return versionFigures{figuresOf(g), g.PassAtK, g.PassHatK, g.Steps, g.Tokens, g.Seconds}
}

// allCases puts development and held-out cases together, so that a version is one group.
func allCases(source report.Source) report.Source {
	return func(ctx context.Context, filter report.Filter, fields []string, take func(*report.Summary)) error {
		return source(ctx, filter, fields, func(stored *report.Summary) {
			s := *stored
			s.CaseSet = ""
			take(&s)
		})
	}
}

// maxKeptBatches bounds memory where each task is a batch of its own, as with a date in the prompt.
const maxKeptBatches = 20_000

// readOnce answers from the batches of its first call, if they are few. Later
// calls must have the same range, and pick among those tasks.
func readOnce(batches report.Source) report.Source {
	var later report.Source
	return func(ctx context.Context, filter report.Filter, fields []string, take func(*report.Summary)) error {
		if later != nil {
			return later(ctx, filter, fields, take)
		}
		var kept []report.Summary
		err := batches(ctx, filter, fields, func(s *report.Summary) {
			if len(kept) <= maxKeptBatches {
				kept = append(kept, *s)
			}
			take(s)
		})
		if later = batches; err == nil && len(kept) <= maxKeptBatches {
			later = report.Of(kept)
		}
		return err
	}
}
