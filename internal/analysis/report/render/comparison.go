package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/analysis/report"
	"github.com/tracewarden/tracewarden/internal/analysis/stats"
)

func layOutComparison(p page, c *report.Comparison, options Options) {
	p.heading(c.Baseline.Name + " → " + c.Candidate.Name + ": " + inWords(string(c.Conclusion)))
	if c.Conclusion == report.ConclusionRegression {
		verdict, _, _ := strings.Cut(c.Summary, ":") // the failures say how
		p.paragraph(verdict + ".")
	} else {
		p.paragraph(c.Summary)
	}
	var notes []string
	for _, failure := range c.Failures {
		notes = append(notes, "Fails the gate: "+explained(failure))
	}
	if more := len(notes) - shownRows; more > 1 && !options.Verbose {
		notes = append(notes[:shownRows], fmt.Sprintf("And %d more failures (--verbose)", more))
	}
	for _, warning := range c.Warnings {
		notes = append(notes, "Warning: "+warning)
	}
	if len(notes) > 0 {
		p.list(notes)
	}
	p.table(setupChanges(c))
	p.table(totals(&c.Baseline, &c.Candidate))
	p.table(rateChanges("Rate", c.Rates))
	changed := rateChanges("Rules that changed: pass rate", slices.DeleteFunc(slices.Clone(c.Rules), func(r report.RateChange) bool {
		if r.Difference == nil {
			return r.Baseline.Misses()+r.Candidate.Misses() == 0 && r.Candidate.N > 0
		}
		return *r.Difference == 0 && r.Baseline.Unknown == r.Candidate.Unknown
	}))
	changed.limit(shownRows, options.Verbose)
	p.table(changed)
	p.table(caseChanges(c, options))
	method := "The sides are compared as separate samples, not case by case."
	if paired := c.Rates[0].PairedCases; paired > 0 {
		method = "Paired over " + counted(paired, "case") + ": a change is their mean, and need not be the difference of the two rates."
	}
	p.paragraph(method + " Changes are in percentage points. Rates leave out unknowns. " +
		"After the first rate, the gate asks for more than an interval below 0, because it tests many.")
}

func explained(f report.Failure) string {
	if f.CouldBeChance {
		return f.Message + " (could be chance)"
	}
	return f.Message
}

func setupChanges(c *report.Comparison) table {
	t := newTable("What changed", "baseline", "candidate")
	t.words = []int{1, 2}
	list := func(values []string) string {
		if len(values) > 2 {
			values = append(values[:2:2], "…")
		}
		return cmp.Or(strings.Join(values, ", "), absent)
	}
	for _, change := range c.Setup {
		t.add(inWords(change.Field), list(change.Baseline), list(change.Candidate))
	}
	return t
}

func totals(before, after *report.Group) table {
	t := newTable("Figure", "baseline", "candidate", "change")
	add := func(name string, a, b *float64, show func(float64) string) {
		change := ""
		if a != nil && b != nil && *a > 0 && math.Abs(*b / *a - 1) >= 0.005 {
			change = fmt.Sprintf("%+.0f%%", 100*(*b / *a - 1))
		}
		if a != nil || b != nil {
			t.add(name, figure(a, show), figure(b, show), change)
		}
	}
	add("cost per successful task", before.CostPerSuccess, after.CostPerSuccess, dollars)
	t.add("tasks", whole(before.Tasks), whole(after.Tasks))
	t.add("tasks with a critical failure", figure(before.CriticalFailures, whole), figure(after.CriticalFailures, whole))
	if k := min(fewestTrials(before), fewestTrials(after)); k > 1 {
		t.add(fmt.Sprintf("pass^%d", k), chance(before.PassHatK[k]), chance(after.PassHatK[k]))
	}
	add("median steps", before.Steps.P50, after.Steps.P50, amount)
	add("median tokens", before.Tokens.P50, after.Tokens.P50, amount)
	add("median time", before.Seconds.P50, after.Seconds.P50, seconds)
	return t
}

// fewestTrials is the highest k whose pass^k is over all the group's cases.
func fewestTrials(g *report.Group) (k int) {
	for g.CasesAtK[k+1] > 0 && g.CasesAtK[k+1] == g.CasesAtK[1] {
		k++
	}
	return k
}

func rateChanges(title string, changes []report.RateChange) table {
	t := newTable(title, "baseline", "candidate", "change", "95% interval", "unknown", "")
	t.words = []int{6}
	for _, r := range changes {
		bounds, note := absent, ""
		if r.Low != nil {
			bounds = points(*r.Low) + " to " + points(*r.High)
		}
		if r.Regressed {
			note = "regressed"
		}
		t.add(changeName(r), figure(r.Baseline.Value, percent), figure(r.Candidate.Value, percent), figure(r.Difference, points), bounds,
			whole(r.Baseline.Unknown)+" → "+whole(r.Candidate.Unknown), note)
	}
	return t
}

func changeName(r report.RateChange) string {
	if r.Severity == "" {
		return inWords(r.Name)
	}
	return fmt.Sprintf("%s (%s)", r.Name, r.Severity)
}

func caseChanges(c *report.Comparison, options Options) table {
	t := newTable("Cases that changed: trials passed", "baseline", "candidate", "")
	t.words = []int{3}
	trials := func(c stats.Count) string { return whole(c.Hits) + "/" + whole(c.N) }
	for _, change := range c.Cases {
		var notes []string
		if change.Golden {
			notes = append(notes, "golden")
		}
		if change.Broken {
			notes = append(notes, "broken")
		} else if change.Candidate.Rate() > change.Baseline.Rate() {
			notes = append(notes, "better")
		}
		t.add(change.Case, trials(change.Baseline), trials(change.Candidate), strings.Join(notes, ", "))
	}
	t.limit(2*shownRows, options.Verbose)
	return t
}
