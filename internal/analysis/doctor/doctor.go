// Package doctor says what an agent's telemetry lacks, what that costs, and
// which setting mends it.
package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

// Report is on one agent.
type Report struct {
	Namespace    string        `json:"namespace"`
	Agent        string        `json:"agent"`
	Tasks        int           `json:"tasks"`
	Dialects     []string      `json:"dialects"`
	Findings     []*Finding    `json:"findings"`
	UnknownRules []UnknownRule `json:"unknown_rules"`
}

// Finding is one thing that the telemetry lacks.
type Finding struct {
	Kind    string `json:"kind"`
	Summary string `json:"summary"`
	Tasks   int    `json:"tasks"`
	// Example is the id of one task that shows it.
	Example string `json:"example"`
	Effect  string `json:"effect"`
	Fix     string `json:"fix"`
}

// UnknownRule is a rule that could not be judged.
type UnknownRule struct {
	Rule  string `json:"rule"`
	Tasks int    `json:"tasks"`
	// Reason is that of the first such task.
	Reason string `json:"reason"`
}

// Examine reports on each agent, in order of name.
func Examine(tasks []*trajectory.Task, policy *rules.Policy) []*Report {
	byAgent := map[[2]string]*Report{}
	for _, task := range tasks {
		key := [2]string{task.Namespace, task.Agent}
		if byAgent[key] == nil {
			byAgent[key] = &Report{
				Namespace: task.Namespace, Agent: task.Agent, Dialects: []string{}, Findings: []*Finding{}, UnknownRules: []UnknownRule{},
			}
		}
		byAgent[key].add(task, policy.Evaluate(task))
	}
	return slices.SortedFunc(maps.Values(byAgent), func(a, b *Report) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Agent, b.Agent))
	})
}

func (r *Report) add(task *trajectory.Task, judgement rules.Judgement) {
	r.Tasks++
	for _, dialect := range task.Dialects {
		if !slices.Contains(r.Dialects, dialect) {
			r.Dialects = append(r.Dialects, dialect)
		}
	}
	for _, s := range symptoms {
		if !s.shows(task) {
			continue
		}
		// One agent can run on two frameworks, each with its own fix.
		fix := s.fix(task)
		i := slices.IndexFunc(r.Findings, func(f *Finding) bool { return f.Kind == s.kind && f.Fix == fix })
		if i < 0 {
			i = len(r.Findings)
			r.Findings = append(r.Findings, &Finding{Kind: s.kind, Summary: s.summary, Example: task.ID, Effect: s.effect, Fix: fix})
		}
		r.Findings[i].Tasks++
	}
	slices.SortStableFunc(r.Findings, func(a, b *Finding) int { return cmp.Compare(urgency(a.Kind), urgency(b.Kind)) })
	for _, v := range judgement.Verdicts {
		if v.Result != rules.ResultUnknown {
			continue
		}
		i := slices.IndexFunc(r.UnknownRules, func(u UnknownRule) bool { return u.Rule == v.Rule })
		if i < 0 {
			i = len(r.UnknownRules)
			r.UnknownRules = append(r.UnknownRules, UnknownRule{Rule: v.Rule, Reason: v.Reason})
		}
		r.UnknownRules[i].Tasks++
	}
}
