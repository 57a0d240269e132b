package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-4) {
		t.Errorf("%s = %.6f, want %.6f", what, got, want)
	}
}

func clustered(cases ...Count) (s Sample) {
	for _, c := range cases {
		s.AddCluster(c)
	}
	return s
}

func independent(hits, n int) (s Sample) {
	s.AddIndependent(Count{hits, n})
	return s
}

func TestWilsonMatchesNewcombesExamples(t *testing.T) {
	for c, want := range map[Count]Interval{{81, 263}: {0.2553, 0.3662}, {0, 20}: {0, 0.1611}, {1, 29}: {0.0061, 0.1718}, {}: {0, 1}} {
		near(t, "low", Wilson(c).Low, want.Low)
		near(t, "high", Wilson(c).High, want.High)
	}
	if got, _ := independent(81, 263).Interval(); got != Wilson(Count{81, 263}) {
		t.Errorf("independent trials have the interval %v, not Wilson's", got)
	}
}

func TestClusteredIntervalIsStudentsOnTheRobustError(t *testing.T) {
	s := clustered(slices.Repeat([]Count{{4, 4}, {0, 4}}, 5)...)
	near(t, "standard error", s.StandardError(), 1.0/6) // √(10/9 · 10·2²) / 40
	got, _ := s.Interval()
	near(t, "low", got.Low, 0.5-2.262157/6)
	near(t, "high", got.High, 0.5+2.262157/6)
	for _, s := range []Sample{{}, clustered(Count{3, 8})} {
		if _, ok := s.Interval(); ok {
			t.Errorf("%+v has an interval", s)
		}
	}
}

func TestIntervalsKeepTheirWidthWhenTrialsAgree(t *testing.T) {
	perfect := slices.Repeat([]Count{{4, 4}}, 20)
	all, _ := clustered(perfect...).Interval()
	near(t, "low of 20 perfect cases", all.Low, Wilson(Count{20, 20}).Low)
	if nearly, _ := clustered(append(perfect[1:], Count{3, 4})...).Interval(); nearly.Low >= all.Low {
		t.Errorf("a failure raised the lower bound from %v to %v", all.Low, nearly.Low)
	}
	half, _ := clustered(slices.Repeat([]Count{{2, 4}}, 20)...).Interval()
	near(t, "low of 20 cases at a half", half.Low, Wilson(Count{40, 80}).Low)
	same, _ := Paired(slices.Repeat([]Pair{{Count{1, 1}, Count{1, 1}}}, 50))
	near(t, "the drop that 50 unchanged cases allow", same.Low, -Wilson(Count{0, 50}).High)
	if flipped, _ := Paired(slices.Repeat([]Pair{{Count{1, 1}, Count{0, 1}}}, 3)); flipped.P < Alpha {
		t.Errorf("three flipped cases give %+v", flipped)
	}
}

func TestClusteredIntervalsCoverTheTrueRate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, power := range []float64{1, 0.1} { // a case's rate is uniform to this power
		var covered Count
		for range 2000 {
			var s Sample
			for range 30 {
				var c Count
				rate := math.Pow(random.Float64(), power)
				for range 4 {
					c.Add(random.Float64() < rate)
				}
				s.AddCluster(c)
			}
			got, _ := s.Interval()
			covered.Add(got.Low <= 1/(1+power) && 1/(1+power) <= got.High)
		}
		if covered.Rate() < 0.935 || covered.Rate() > 0.995 {
			t.Errorf("a true rate of %.2f is covered in %.3f of runs", 1/(1+power), covered.Rate())
		}
	}
}

func TestRepeatedTrials(t *testing.T) {
	cases := []Count{{6, 8}, {1, 1}}
	at, counted := PassAtK(cases, 2)
	hat, _ := PassHatK(cases, 2)
	near(t, "pass@2", at, 0.964286)
	near(t, "pass^2", hat, 0.535714)
	if _, none := PassHatK(cases, 9); counted != 1 || none != 0 {
		t.Errorf("counted %d cases with two trials and %d with nine", counted, none)
	}
}

func TestCompoundAndPercentile(t *testing.T) {
	for steps, want := range map[int]float64{5: 0.7738, 10: 0.5987, 20: 0.3585} {
		near(t, "compound", Compound(0.95, steps), want)
	}
	for q, want := range map[float64]float64{0: 1, 0.5: 2.5, 0.9: 7.9, 1: 10} {
		near(t, "percentile", Percentile([]float64{1, 2, 3, 10}, q), want)
	}
}

func TestDifferences(t *testing.T) {
	d, _ := Unpaired(independent(48, 80), independent(56, 70)) // Newcombe's example
	near(t, "low", d.Low, 0.0524)
	near(t, "high", d.High, 0.3339)
	if d.P < 0.005 || d.P > 0.012 {
		t.Errorf("p = %v, and a z-test gives 0.008", d.P)
	}
	if same, _ := Unpaired(independent(5, 10), independent(5, 10)); same.P != 1 {
		t.Errorf("equal samples have p = %v", same.P)
	}
	pairs := slices.Repeat([]Pair{{Count{4, 4}, Count{2, 4}}, {Count{1, 4}, Count{1, 4}}}, 5)
	d, _ = Paired(pairs)
	near(t, "paired difference", d.Value, -0.25)
	near(t, "paired high", d.High, -0.25+2.262157*math.Sqrt(11.0/16/9/10))
	near(t, "Fisher's tea", FewerHits(Pair{Count{3, 4}, Count{1, 4}}), 17.0/70)
	for i, got := range Holm([]float64{0.04, 0.01, 0.03}) {
		near(t, "Holm", got, []float64{0.06, 0.03, 0.06}[i])
	}
}
