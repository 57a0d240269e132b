package calibrate

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/tracewarden/tracewarden/internal/store"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

func near(e Estimate, want [3]float64) bool {
	return e.Value != nil && max(math.Abs(*e.Value-want[0]), math.Abs(*e.Low-want[1]), math.Abs(*e.High-want[2])) < 1e-4
}

// The bounds come from the delta method with a numeric gradient, not from the formula under test.
func TestKappa(t *testing.T) {
	for table, want := range map[Table][3]float64{
		{20, 5, 10, 15}:  {0.4, 0.126906, 0.613835},
		{45, 15, 25, 15}: {0.130435, -0.061937, 0.317528},
		{8, 2, 1, 89}:    {0.825581, 0.550770, 0.960509},
		{10, 0, 0, 10}:   {1, 0.612183, 1},
		{0, 5, 5, 0}:     {-1, -1, -0.347686},
	} {
		if got := table.kappa(); !near(got, want) {
			t.Errorf("%v: got %v, want %v", table, got, want)
		}
	}
	for _, table := range []Table{{}, {Both: 9}, {Neither: 9}} {
		if got := table.kappa(); got.Value != nil {
			t.Errorf("%v: got %v, want none", table, got)
		}
	}
}

// It weighs every table of 20 and of 50 tasks by its probability.
func TestKappasIntervalCovers(t *testing.T) {
	for _, n := range []int{20, 50} {
		for _, percent := range []Table{{45, 5, 5, 45}, {49, 1, 1, 49}, {8, 2, 2, 88}, {5, 10, 5, 80}, {25, 25, 25, 25}, {3, 7, 7, 83}} {
			truth, _ := percent.kappaWithError()
			var covered, all float64
			for _, cut := range combin.Combinations(n+3, 3) {
				table := Table{cut[0], cut[1] - cut[0] - 1, cut[2] - cut[1] - 1, n + 2 - cut[2]}
				weight := 1.0
				for _, cell := range [][2]int{{table.Both, percent.Both}, {table.OnlyFirst, percent.OnlyFirst}, {table.OnlySecond, percent.OnlySecond}, {table.Neither, percent.Neither}} {
					weight *= math.Pow(float64(cell[1]), float64(cell[0])) / math.Gamma(float64(cell[0]+1))
				}
				if kappa := table.kappa(); kappa.Value != nil {
					if all += weight; *kappa.Low <= truth && truth <= *kappa.High {
						covered += weight
					}
				}
			}
			if t.Log(n, percent, covered/all); covered/all < 0.94 {
				t.Errorf("%d tasks from %v: the interval covers %.3f", n, percent, covered/all)
			}
		}
	}
}

func TestSignTest(t *testing.T) {
	for split, want := range map[[2]int]float64{{0, 0}: 1, {5, 0}: 2.0 / 32, {0, 6}: 2.0 / 64, {8, 2}: 112.0 / 1024, {3, 4}: 1} {
		if got := signTest(split[0], split[1]); math.Abs(got-want) > 1e-9 {
			t.Errorf("%v: got %v, want %v", split, got, want)
		}
	}
}

func TestARuleIsComparedWithTheMajority(t *testing.T) {
	var labels []store.Label
	// Each line is the rule's result, then the labels of reviewers a, b and c.
	for line, tasks := range map[string]int{
		"fail fail fail pass": 8, "fail pass": 2, "not_applicable fail unknown": 1, "pass not_applicable pass": 89,
		"pass fail pass": 3, "pass unknown": 1, "unknown fail": 2, "pending pass": 1,
	} {
		words := strings.Fields(line)
		for i := range tasks {
			for k, label := range words[1:] {
				labels = append(labels, store.Label{
					Task: trajectory.Key{Namespace: line, ID: strconv.Itoa(i)}, Rule: "r\x1b", Reviewer: "abc"[k : k+1],
					Label: rules.Result(label), Result: rules.Result(words[0]),
				})
			}
		}
	}
	compared := Compare(labels)
	r := compared[0]
	if !near(r.Precision, [3]float64{0.8, 0.490162, 0.943318}) || !near(r.Recall, [3]float64{8.0 / 9, 0.565000, 0.980109}) {
		t.Errorf("got precision %v and recall %v", r.Precision, r.Recall)
	}
	var text strings.Builder
	if err := Formats["text"](&text, compared); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`r\x1b: 107 labelled tasks`, "0.83 [0.55, 0.96] n=100", "8 failed rightly, 2 failed wrongly, 1 missed, 89 passed rightly",
		"3 that the rule has not decided, of which reviewers fail 2", "4 on which reviewers are split or unsure",
		"a and b: agreement 0.97 [0.92, 0.99] n=100, kappa 0.83", "a and c: agreement 0.00",
	} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("no %q in:\n%s", want, text.String())
		}
	}
}
