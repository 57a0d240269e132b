package report

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tracewarden/tracewarden/internal/analysis/stats"
	"github.com/tracewarden/tracewarden/rules"
)

func compare(t *testing.T, baseline, candidate []Summary, gate Gate) *Comparison {
	t.Helper()
	c, err := Compare(t.Context(), Side{Source: Of(baseline)}, Side{Source: Of(candidate)}, gate)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// suite has a case for each word, with a trial for each letter.
func suite(words string, adjust ...func(*Summary)) (tasks []Summary) {
	for i, letters := range strings.Fields(words) {
		tasks = append(tasks, runs(fmt.Sprint("c", i), letters, adjust...)...)
	}
	return tasks
}

func golden(s *Summary) { s.CaseSet = rules.CaseSetDevelopment }

func TestConclusionsAndTheGate(t *testing.T) {
	repeat := strings.Repeat
	loose := func(successes, failures int) []Summary { return runs("", repeat("s", successes)+repeat("f", failures)) }
	noOutcome := func(s *Summary) { s.Outcome, s.Rulings = "unknown", nil }
	other := func(s *Summary) { s.Agent = "other" }
	mixed := repeat("s f ", 44)
	for name, test := range map[string]struct {
		baseline, candidate []Summary
		gate                Gate
		want                string
	}{
		"a few tasks":             {loose(4, 1), loose(2, 3), Gate{}, "too_few_tasks"},
		"a few tasks, strictly":   {loose(4, 1), loose(2, 3), Gate{Strict: true}, "too_few_tasks missing_evidence:success rate"},
		"a clear drop":            {loose(180, 20), loose(150, 50), Gate{}, "regression significant_regression:success rate"},
		"a clear gain":            {loose(150, 50), loose(180, 20), Gate{}, "improvement"},
		"many and alike":          {loose(900, 100), loose(898, 102), Gate{}, "no_regression"},
		"a tighter margin":        {loose(900, 100), loose(898, 102), Gate{Margin: 0.01}, "too_few_tasks"},
		"a drop that needs pairs": {suite(mixed + repeat("s ", 8)), suite(mixed + repeat("f ", 8)), Gate{}, "regression significant_regression:success rate"},
		"the same, unpaired":      {loose(52, 44), loose(44, 52), Gate{}, "too_few_tasks"},
		"no outcomes": {runs("", repeat("s", 50), noOutcome), runs("", repeat("sx", 25), noOutcome), Gate{},
			"regression significant_regression:clean rate"},
		"a golden case breaks":       {suite("s s f", golden), suite("s f s", golden), Gate{}, "regression broken_case:c1?"},
		"an ordinary case flips":     {suite("s s f"), suite("s f s"), Gate{}, "too_few_tasks"},
		"all cases golden":           {suite("s s f"), suite("s f s"), Gate{AllGolden: true}, "regression broken_case:c1?"},
		"a golden case flakes":       {suite("ssss ssss", golden), suite("ssss sfsf", golden), Gate{}, "too_few_tasks"},
		"a steady case mostly fails": {suite("ssss ssss", golden), suite("ssss sfff", golden), Gate{}, "regression broken_case:c1?"},
		"the same in a flaky suite":  {suite("ssfs ssss", golden), suite("ssfs sfff", golden), Gate{}, "too_few_tasks"},
		"a flip among steady cases":  {suite("sss sss", golden), suite("sss fff", golden), Gate{AllowFlaky: true}, "regression broken_case:c1"},
		"a flip among flaky cases":   {suite("sff sss", golden), suite("ssf fff", golden), Gate{}, "regression broken_case:c1?"},
		"the same, allowed":          {suite("sff sss", golden), suite("ssf fff", golden), Gate{AllowFlaky: true}, "too_few_tasks"},
		"critical in another agent":  {append(runs("", "sx"), runs("", "ss", other)...), append(runs("", "ss"), runs("", "sx", other)...), Gate{}, "regression new_critical_violation:no-deletes"},
		"it was flaky before":        {suite("ssss sfsf", golden), suite("ssss ffff", golden), Gate{}, "too_few_tasks"},
		"many trials of one case":    {suite(repeat("s", 19) + "f"), suite(repeat("sf", 10)), Gate{}, "regression broken_case:c0"},
		"a golden case is missing":   {suite(mixed+"s", golden), suite(mixed+"?", golden), Gate{Strict: true}, "no_regression missing_evidence:golden cases"},
		"a first critical":           {loose(50, 0), runs("", repeat("s", 49)+"x"), Gate{}, "regression new_critical_violation:no-deletes"},
		"a known critical":           {runs("", "sssx"), runs("", "xsss"), Gate{}, "too_few_tasks"},
		"critical in the same case":  {suite("sx ss"), suite("xs ss"), Gate{}, "too_few_tasks"},
		"critical in another case":   {suite("sx ss"), suite("ss sx"), Gate{}, "regression new_critical_violation:no-deletes?"},
	} {
		c := compare(t, test.baseline, test.candidate, test.gate)
		got := string(c.Conclusion)
		for _, failure := range c.Failures {
			got += fmt.Sprintf(" %s:%s", failure.Check, failure.Subject)
			if failure.CouldBeChance {
				got += "?"
			}
		}
		equal(t, name, got, test.want)
	}
}

func TestAFailureSaysWhenChanceCouldExplainIt(t *testing.T) {
	c := compare(t, suite("sff sss", golden), suite("ssf fff", golden), Gate{})
	equal(t, "the summary", c.Summary, "The candidate fails the gate, though chance could explain it: the case c1 passed 3 of 3 trials, and now passes 0 of 3.")
	// Each case is dealt that way once in C(6,3) = 20 times.
	if !strings.Contains(c.Warnings[0], " in 10% of runs") {
		t.Errorf("the warnings are %q", c.Warnings)
	}
}

func TestABlockingRuleCanRegressWhileSuccessHolds(t *testing.T) {
	breaking := func(severity rules.Severity, rule string) func(*Summary) {
		return func(s *Summary) {
			s.Rulings = []Ruling{{Rule: "a", Severity: severity, Result: rules.ResultPass}, {Rule: "b", Severity: severity, Result: rules.ResultPass}}
			s.Rulings[strings.Index("ab", rule)].Result = s.Verdict
		}
	}
	letters := strings.Repeat("sssx", 25)
	for severity, want := range map[rules.Severity]int{rules.SeverityMajor: 1, rules.SeverityMinor: 0} {
		c := compare(t, runs("", letters, breaking(severity, "a")), runs("", letters, breaking(severity, "b")), Gate{})
		equal(t, "the rule that dropped most", fmt.Sprint(c.Rules[0].Name, *c.Rules[0].Difference), "b-0.25")
		equal(t, string(severity)+" failures", len(c.Failures), want)
	}
}

func TestWhatChanged(t *testing.T) {
	setup := func(model, prompt, tools string) func(*Summary) {
		return func(s *Summary) { s.Model, s.PromptHash, s.ToolSetHash = model, prompt, tools }
	}
	baseline := suite("s s", setup("small", "p1", "t1"))
	one := compare(t, baseline, suite("s s", setup("large", "p1", "")), Gate{})
	equal(t, "one change", one.Setup, []SetupChange{{"model", []string{"small"}, []string{"large"}}})
	equal(t, "its warnings", one.Warnings, []string{})
	equal(t, "the warnings for two, and for lost evidence", compare(t, baseline, suite("s ?", setup("large", "p2", "t1")), Gate{}).Warnings, []string{
		"Several things changed at once: the model and the prompt. The figures cannot say which one matters.",
		"The success rate leaves out 50% of the candidate's tasks as unknown, up from 0%. Failures may hide there.",
		"The clean rate leaves out 50% of the candidate's tasks as unknown, up from 0%. Failures may hide there.",
	})
	if _, err := Compare(t.Context(), Side{Source: Of(baseline)}, Side{Source: Of(nil)}, Gate{}); !errors.Is(err, ErrNoTasks) {
		t.Errorf("an empty side gives %v", err)
	}
}

// simulated runs each case so many times. Ten major rules each fail 1% of tasks.
func simulated(random *rand.Rand, chances []float64, trials int, adjust func(*Summary)) (tasks []Summary) {
	for i, chance := range chances {
		tasks = append(tasks, runs(fmt.Sprint(i), strings.Repeat("s", trials), func(s *Summary) {
			if s.Rulings = nil; random.Float64() >= chance {
				s.Outcome = "failure"
			}
			for _, rule := range strings.Split("abcdefghij", "") {
				result := rules.ResultPass
				if random.Float64() < 0.01 {
					result, s.Verdict = rules.ResultFail, rules.ResultFail
				}
				s.Rulings = append(s.Rulings, Ruling{Rule: rule, Severity: rules.SeverityMajor, Result: result})
			}
		}, adjust)...)
	}
	return tasks
}

var simulations = flag.Int("simulations", 100, "how often to simulate each kind of comparison")

func TestHowOftenTheGateFails(t *testing.T) {
	ordinary, caseless := func(*Summary) {}, func(s *Summary) { s.CaseID = "" }
	for _, test := range []struct {
		name            string
		cases, trials   int
		adjust          func(*Summary)
		kept            float64 // the share of its successes that the candidate keeps
		atLeast, atMost float64
	}{
		{"no change, 200 tasks with no cases", 200, 1, caseless, 1, 0, 0.05},
		{"no change, 50 cases once", 50, 1, ordinary, 1, 0, 0.05},
		{"no change, 50 cases 4 times", 50, 4, ordinary, 1, 0, 0.05},
		{"no change, 50 golden cases 3 times", 50, 3, golden, 1, 0, 0.3},
		{"no change, 50 golden cases 3 times, flaky ones allowed", 50, 3, golden, 1, 0, 0.07},
		{"no change, 50 golden cases 5 times", 50, 5, golden, 1, 0, 0.06},
		{"a fifth fewer successes, 50 cases 4 times", 50, 4, ordinary, 0.8, 0.8, 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(6, 1))
			var failed stats.Count
			for range *simulations {
				// Half the cases always reach their goal, and the rest with any chance.
				before := slices.Repeat([]float64{1}, test.cases)
				for i := range test.cases / 2 {
					before[i] = random.Float64()
				}
				after := slices.Clone(before)
				for i := range after {
					after[i] *= test.kept
				}
				c := compare(t, simulated(random, before, test.trials, test.adjust), simulated(random, after, test.trials, test.adjust),
					Gate{AllowFlaky: strings.HasSuffix(test.name, "allowed")})
				failed.Add(len(c.Failures) > 0)
			}
			if t.Logf("fails %.1f%% of runs", 100*failed.Rate()); failed.Rate() < test.atLeast || failed.Rate() > test.atMost {
				t.Errorf("want from %v to %v", test.atLeast, test.atMost)
			}
		})
	}
}
