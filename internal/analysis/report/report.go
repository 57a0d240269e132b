package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxGroups stops a grouping by something like a user's id from using up memory.
const MaxGroups = 10_000

// DefaultGrouping is what the report command groups by, unless told otherwise.
var DefaultGrouping = []string{"namespace", "agent", "version"}

// Query says what to report on.
type Query struct {
	Filter
	// By names the fields to group by; see [Summary.Field]. Development and
	// held-out cases are always apart.
	By []string
	// Period, if not zero, gives each group a Trend.
	Period time.Duration
}

// Report is the figures of each group, in the order of their keys.
type Report struct {
	By     []string `json:"by"`
	Tasks  int      `json:"tasks"`
	Groups []Group  `json:"groups"`
}

// Build reads the tasks and works out their figures. With no tasks there are no groups.
func Build(ctx context.Context, source Source, q Query) (*Report, error) {
	r := &Report{Groups: []Group{}}
	for _, field := range slices.Concat(q.By, []string{"case_set"}) {
		if !slices.Contains(r.By, field) {
			r.By = append(r.By, field)
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	groups, keys := map[string]*accumulator{}, map[string][]string{}
	var id []byte
	key := make([]string, len(r.By))
	err := source(ctx, q.Filter, slices.Concat(r.By, attackLabels), func(s *Summary) {
		id = id[:0]
		for i, field := range r.By {
			key[i] = s.Field(field)
			id = append(append(strconv.AppendInt(id, int64(len(key[i])), 10), ':'), key[i]...)
		}
		group := groups[string(id)]
		if group == nil && len(groups) == MaxGroups {
			stop(fmt.Errorf("grouping by %s makes more than %d groups: use fields with fewer values, or fewer tasks", strings.Join(q.By, ", "), MaxGroups))
			return
		} else if group == nil {
			group = newAccumulator(q.Period)
			groups[string(id)], keys[string(id)] = group, slices.Clone(key)
		}
		group.add(s)
	})
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	for _, id := range slices.SortedFunc(maps.Keys(keys), func(a, b string) int { return slices.CompareFunc(keys[a], keys[b], compareNaturally) }) {
		group := groups[id].group()
		for i, field := range r.By {
			group.Key[field] = keys[id][i]
		}
		r.Groups, r.Tasks = append(r.Groups, group), r.Tasks+group.Tasks
	}
	r.nameGroups()
	r.findFrontier()
	return r, nil
}

// Has reports whether any task has a value for a field that the report is grouped by.
func (r *Report) Has(field string) bool {
	return slices.ContainsFunc(r.Groups, func(g Group) bool { return g.Key[field] != "" })
}

func (r *Report) nameGroups() {
	fields := slices.DeleteFunc(slices.Clone(r.By), func(field string) bool { return !r.Has(field) })
	for i := range r.Groups {
		var words []string
		for _, field := range fields {
			if value := r.Groups[i].Key[field]; value != "" {
				words = append(words, value)
			} else if !slices.Contains([]string{"namespace", "version", "case_set"}, field) { // which most tasks lack
				words = append(words, "(no "+field+")")
			}
		}
		if r.Groups[i].Key["case_set"] == "" && i+1 < len(r.Groups) && sameButForSet(r.Groups[i].Key, r.Groups[i+1].Key) {
			words = append(words, "other")
		}
		r.Groups[i].Name = cmp.Or(strings.Join(words, " "), "(unnamed)")
	}
	if len(fields) == 0 && len(r.Groups) == 1 {
		r.Groups[0].Name = "all tasks"
	}
}

func sameButForSet(a, b map[string]string) bool {
	for field, value := range a {
		if field != "case_set" && b[field] != value {
			return false
		}
	}
	return true
}

// compareNaturally puts version 1.9 before 1.10.
func compareNaturally(a, b string) int {
	const digits = "0123456789"
	for x, y := a, b; x != "" && y != ""; {
		n, m := len(x)-len(strings.TrimLeft(x, digits)), len(y)-len(strings.TrimLeft(y, digits))
		if n == 0 || m == 0 {
			n, m = 1, 1
		}
		if order := cmp.Or(n-m, cmp.Compare(x[:n], y[:m])); order != 0 {
			return order
		}
		x, y = x[n:], y[m:]
	}
	return len(a) - len(b)
}

// findFrontier sets each group's Pareto. Its rivals do the same job: they have
// its case set and, unless agents are all that is being compared, its agent.
func (r *Report) findFrontier() {
	job := []string{"case_set", "namespace", "agent"}
	if !slices.ContainsFunc(r.By, func(field string) bool { return !slices.Contains(job, field) }) {
		job = job[:2]
	}
	rivals := map[[3]string][]*Group{}
	for i := range r.Groups {
		if g := &r.Groups[i]; g.CostUSD.Mean != nil && g.Success.Value != nil {
			var key [3]string
			for j, field := range job {
				key[j] = g.Key[field]
			}
			rivals[key] = append(rivals[key], g)
		}
	}
	cheaperThenBetter := func(a, b *Group) int {
		return cmp.Or(cmp.Compare(*a.CostUSD.Mean, *b.CostUSD.Mean), cmp.Compare(*b.Success.Value, *a.Success.Value))
	}
	for _, groups := range rivals {
		if len(groups) < 2 {
			continue
		}
		slices.SortStableFunc(groups, cheaperThenBetter)
		best := groups[0]
		for _, g := range groups {
			if *g.Success.Value > *best.Success.Value || cheaperThenBetter(g, best) == 0 {
				best, g.Pareto = g, &Pareto{OnFrontier: true}
			} else {
				g.Pareto = &Pareto{DominatedBy: best.Name}
			}
		}
	}
}
