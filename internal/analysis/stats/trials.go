package stats

import "math"

// PassAtK is the chance that at least one of k trials of a case succeeds,
// averaged over the cases with k trials or more. It also returns how many those
// are; with none, the chance means nothing.
func PassAtK(cases []Count, k int) (chance float64, counted int) {
	return meanOverCases(cases, k, func(c Count) float64 { return 1 - allDrawn(c.N-c.Hits, c.N, k) })
}

// PassHatK is like [PassAtK], for the chance that all k trials succeed.
func PassHatK(cases []Count, k int) (chance float64, counted int) {
	return meanOverCases(cases, k, func(c Count) float64 { return allDrawn(c.Hits, c.N, k) })
}

func meanOverCases(cases []Count, k int, chance func(Count) float64) (mean float64, counted int) {
	var sum float64
	for _, c := range cases {
		if c.N >= k {
			sum += chance(c)
			counted++
		}
	}
	return sum / float64(max(counted, 1)), counted
}

// allDrawn is C(marked, k) / C(n, k), as a product that cannot overflow.
func allDrawn(marked, n, k int) float64 {
	if marked < k {
		return 0
	}
	chance := 1.0
	for i := range k {
		chance *= float64(marked-i) / float64(n-i)
	}
	return chance
}

// Compound is the chance that so many independent steps all succeed.
func Compound(perStep float64, steps int) float64 { return math.Pow(perStep, float64(steps)) }

// Percentile returns the q-quantile (0 to 1) of sorted values, of which there
// must be some. It interpolates between neighbours, as NumPy and spreadsheets do.
func Percentile(sorted []float64, q float64) float64 {
	whole, part := math.Modf(q * float64(len(sorted)-1))
	below := int(whole)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + part*(sorted[above]-sorted[below])
}
