package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
)

// Difference is a candidate's rate less a baseline's, with its 95% interval.
type Difference struct {
	Value float64
	Interval
	// P is the two-sided p-value. It is under [Alpha] when the interval leaves out 0.
	P float64
}

// Pair is one case's trials on each side. Both must have some.
type Pair struct{ Baseline, Candidate Count }

// Paired returns the mean difference over cases, with Student's interval. It needs two cases.
func Paired(pairs []Pair) (Difference, bool) {
	if len(pairs) < 2 {
		return Difference{}, false
	}
	cases := float64(len(pairs))
	differences := make([]float64, len(pairs))
	var oneTrial float64
	for i, pair := range pairs {
		differences[i] = pair.Candidate.Rate() - pair.Baseline.Rate()
		oneTrial += 1 / float64(min(pair.Baseline.N, pair.Candidate.N)) / cases
	}
	mean, variance := stat.MeanVariance(differences, nil)
	// One more trial that disagrees is added to the spread, so that a few cases
	// which all moved alike, or not at all, do not pass for certainty.
	variance += oneTrial * oneTrial / (cases - 1)
	standardError, t := math.Sqrt(variance/cases), student(len(pairs)-1)
	// No flip in n trials still leaves room for a few in n.
	unseen := Wilson(Count{N: int(math.Round(cases / oneTrial))}).High
	half := max(t.Quantile(1-Alpha/2)*standardError, unseen)
	return Difference{
		Value:    mean,
		Interval: Interval{max(-1, mean-half), min(1, mean+half)},
		P:        2 * t.Survival(math.Abs(mean)/standardError),
	}, true
}

// Unpaired returns the difference of two independent samples, by Newcombe's
// method of combining their intervals. Both must have one.
func Unpaired(baseline, candidate Sample) (Difference, bool) {
	if !baseline.hasInterval() || !candidate.hasInterval() {
		return Difference{}, false
	}
	a, b := baseline.Rate(), candidate.Rate()
	at := func(alpha float64) Interval {
		ia, ib := baseline.interval(alpha), candidate.interval(alpha)
		return Interval{b - a - math.Hypot(b-ib.Low, ia.High-a), b - a + math.Hypot(ib.High-b, a-ia.Low)}
	}
	// The p-value is the level at which the interval just reaches 0.
	reaches, misses := 1e-12, 1.0
	for range 30 {
		alpha := math.Sqrt(reaches * misses)
		if i := at(alpha); i.Low <= 0 && i.High >= 0 {
			reaches = alpha
		} else {
			misses = alpha
		}
	}
	return Difference{Value: b - a, Interval: at(Alpha), P: misses}, true
}

// FewerHits is Fisher's exact one-sided p-value: the chance that the candidate
// gets this few of the hits, or fewer, if both sides have the same rate.
func FewerHits(p Pair) float64 {
	choose := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
	hits := p.Baseline.Hits + p.Candidate.Hits
	all := choose(p.Baseline.N+p.Candidate.N, hits)
	var chance float64
	for k := max(0, hits-p.Baseline.N); k <= p.Candidate.Hits; k++ {
		chance += math.Exp(choose(p.Candidate.N, k) + choose(p.Baseline.N, hits-k) - all)
	}
	return min(1, chance)
}

// AtLeast is the chance that k or more of some independent events happen.
func AtLeast(k int, chances []float64) float64 {
	// reached[i] is the chance of i or more among the events so far.
	reached := make([]float64, k+1)
	reached[0] = 1
	for _, chance := range chances {
		for i := k; i > 0; i-- {
			reached[i] += chance * (reached[i-1] - reached[i])
		}
	}
	return reached[k]
}

// Holm adjusts p-values for being tested together: the chance that any true
// null gets an adjusted value under a level is at most that level.
func Holm(ps []float64) []float64 {
	order := make([]int, len(ps))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(ps[a], ps[b]) })
	adjusted := make([]float64, len(ps))
	var highest float64
	for rank, i := range order {
		highest = max(highest, min(1, ps[i]*float64(len(ps)-rank)))
		adjusted[i] = highest
	}
	return adjusted
}
