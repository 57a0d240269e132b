package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tracewarden/tracewarden/internal/stats"
)

// The chance of stopping a candidate that is no worse is split three ways.
const (
	// mainRisk makes the main rate fail just when its 95% interval is below 0.
	mainRisk      = stats.Alpha / 2
	otherRateRisk = stats.Alpha / 4
	caseRisk      = stats.Alpha / 4
)

func (c *comparer) fail(check Check, subject, format string, args ...any) {
	c.Failures = append(c.Failures, Failure{check, subject, fmt.Sprintf(format, args...)})
}

func (c *comparer) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// dropChance is the one-sided p-value of a drop.
func (r *RateChange) dropChance() float64 {
	if r.P == nil || *r.Difference >= 0 {
		return 1
	}
	return *r.P / 2
}

// describe needs an interval.
func (r *RateChange) describe() string {
	unit := "points"
	if r.PairedCases > 0 {
		unit = "points per case" // which need not be the difference of the two rates
	}
	return fmt.Sprintf("went from %.1f%% to %.1f%% (%+.1f %s, 95%% interval %+.1f to %+.1f)",
		100**r.Baseline.Value, 100**r.Candidate.Value, 100**r.Difference, unit, 100**r.Low, 100**r.High)
}

func (c *comparer) gateRates() {
	if main := &c.Rates[0]; main.dropChance() < mainRisk {
		c.regress(main)
	}
	var others []*RateChange
	var chances []float64
	for _, list := range [][]RateChange{c.Rates[1:], c.Rules} {
		for i := range list {
			// A rate that is perfect on both sides, or only repeats the main one, would just dilute the rest.
			r := &list[i]
			repeats := r.Name == outcomeRate && r.Baseline.Hits == c.Baseline.Success.Hits && r.Candidate.Hits == c.Candidate.Success.Hits
			if r.P != nil && r.Severity.Blocks() && r.Baseline.Misses()+r.Candidate.Misses() > 0 && !repeats {
				others, chances = append(others, r), append(chances, r.dropChance())
			}
		}
	}
	for i, chance := range stats.Holm(chances) {
		if chance < otherRateRisk {
			c.regress(others[i])
		}
	}
}

func (c *comparer) regress(r *RateChange) {
	r.Regressed = true
	if r.Severity == "" {
		c.fail(CheckRates, r.Name, "%s %s", r.Name, r.describe())
	} else {
		c.fail(CheckRates, r.Name, "the pass rate of the rule %s %s", r.Name, r.describe())
	}
}

// passes counts a case's successes, or its clean runs if it has no outcomes.
// The candidate's count is empty if it lacks the evidence that the baseline had.
func (c *comparer) passes(match matchedCase) stats.Pair {
	success := stats.Pair{Baseline: c.before.success.of(match.before), Candidate: c.after.success.of(match.after)}
	clean := stats.Pair{Baseline: c.before.clean.of(match.before), Candidate: c.after.clean.of(match.after)}
	if success.Baseline.N == 0 {
		return clean
	}
	if success.Candidate.N == 0 && clean.Candidate.Hits == 0 {
		success.Candidate = clean.Candidate // a blocking failure is no success, whatever the outcome
	}
	return success
}

func (c *comparer) compareCases() {
	var changes []CaseChange
	var chances []float64
	var lost []string
	for _, match := range c.cases {
		pair, golden := c.passes(match), match.set != "" || c.gate.AllGolden
		hits, trials := pair.Baseline.Hits+pair.Candidate.Hits, pair.Baseline.N+pair.Candidate.N
		switch {
		case pair.Candidate.N == 0 && golden && pair.Baseline.Hits > 0:
			lost = append(lost, match.name)
		case pair.Baseline.N > 0 && pair.Candidate.N > 0 && hits > 0 && hits < trials:
			changes = append(changes, CaseChange{Case: match.name, Golden: golden, Baseline: pair.Baseline, Candidate: pair.Candidate})
			chances = append(chances, stats.FewerHits(pair))
		}
	}
	c.Cases = []CaseChange{}
	flaky := 0
	for i, chance := range stats.Holm(chances) {
		change := changes[i]
		usedToPass := change.Golden && change.Baseline.Hits == change.Baseline.N
		if change.Broken = usedToPass && change.Candidate.Hits == 0 || chance < caseRisk; change.Broken {
			c.fail(CheckCases, change.Case, "the case %s passed %d of %s, and now passes %d of %d",
				change.Case, change.Baseline.Hits, count(change.Baseline.N, "trial"), change.Candidate.Hits, change.Candidate.N)
		} else if usedToPass {
			flaky++
		}
		if change.shift() != 0 {
			c.Cases = append(c.Cases, change)
		}
	}
	slices.SortStableFunc(c.Cases, func(a, b CaseChange) int { return cmp.Compare(a.shift(), b.shift()) })
	if flaky > 0 {
		c.warn("Golden cases that always passed and now fail some trials: %d. Chance can do that; more trials would tell.", flaky)
	}
	if len(lost) > 0 {
		c.lacksEvidence("golden cases", fmt.Sprintf("The candidate has no result for %s that used to pass, such as %s.", count(len(lost), "golden case"), lost[0]))
	}
}

func (change CaseChange) shift() float64 { return change.Candidate.Rate() - change.Baseline.Rate() }

func (c *comparer) lacksEvidence(subject, message string) {
	if c.gate.Strict {
		c.fail(CheckEvidence, subject, "%s", message)
	} else {
		c.warn("%s", message)
	}
}

// gateCritical fails a critical rule that the baseline never broke or, where
// the sides share cases, never broke in that case.
func (c *comparer) gateCritical() {
	inBaseline := map[caseNumber]caseNumber{}
	for _, match := range c.cases {
		inBaseline[match.after] = match.before
	}
	for _, name := range slices.Sorted(maps.Keys(c.after.rules)) {
		before := cmp.Or(c.before.rules[name], new(ruleCounter))
		neverBroken := before.rate().Misses() == 0
		var fresh offence
		for number, offences := range c.after.rules[name].critical {
			sameCase := before.of(inBaseline[number])
			if neverBroken || number != 0 && c.SharedCases > 0 && sameCase.Hits == sameCase.N {
				fresh.add(*offences)
			}
		}
		if fresh.tasks > 0 {
			c.fail(CheckCritical, name, "the critical rule %s is newly broken in %s, such as %s", name, count(fresh.tasks, "task"), fresh.example)
		}
	}
}

func (c *comparer) conclude() {
	main := &c.Rates[0]
	switch first := slices.IndexFunc(c.Failures, func(f Failure) bool { return f.Check != CheckEvidence }); {
	case first >= 0:
		c.Conclusion, c.Summary = ConclusionRegression, "The candidate is worse: "+c.Failures[first].Message+"."
		return
	case !main.known():
		c.Summary = "Too few tasks to tell: the sides have neither outcomes nor verdicts in common."
	case main.P == nil:
		c.Summary = "Too few tasks to tell: a side has trials of only one case, which gives no interval."
	case *main.Low > 0:
		c.Conclusion, c.Summary = ConclusionImprovement, fmt.Sprintf("The candidate is better: %s %s.", main.Name, main.describe())
		return
	case *main.Low > -c.gate.Margin:
		c.Conclusion = ConclusionNoRegression
		c.Summary = fmt.Sprintf("No regression: %s %s, which rules out a drop of %.3g points.", main.Name, main.describe(), 100*c.gate.Margin)
		return
	default:
		c.Summary = fmt.Sprintf("Too few tasks to tell: %s %s.", main.Name, main.describe())
		// An interval narrows with the square root of the sample.
		if wider := (*main.High - *main.Low) / 2 / c.gate.Margin; wider*wider >= 1.5 {
			c.Summary += fmt.Sprintf(" It takes about %.0f times as many to narrow that to ±%.3g points.", wider*wider, 100*c.gate.Margin)
		}
	}
	if c.Conclusion = ConclusionTooFewTasks; c.gate.Strict {
		c.fail(CheckEvidence, main.Name, "%s", c.Summary)
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
