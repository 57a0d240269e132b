package calibrate

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tracewarden/tracewarden/internal/analysis/stats"
)

// Estimate is a figure over N tasks, with its 95% interval. All are nil where the tasks do not define it.
type Estimate struct {
	Value *float64 `json:"value"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
	N     int      `json:"n"`
}

func share(c stats.Count) Estimate {
	if c.N == 0 {
		return Estimate{}
	}
	interval := stats.Wilson(c)
	return Estimate{new(c.Rate()), &interval.Low, &interval.High, c.N}
}

// Table counts tasks by which of two raters failed them.
type Table struct{ Both, OnlyFirst, OnlySecond, Neither int }

func (t *Table) add(firstFails, secondFails bool) {
	switch {
	case firstFails && secondFails:
		t.Both++
	case firstFails:
		t.OnlyFirst++
	case secondFails:
		t.OnlySecond++
	default:
		t.Neither++
	}
}

func (t Table) total() int { return t.Both + t.OnlyFirst + t.OnlySecond + t.Neither }

func (t Table) agreement() Estimate {
	return share(stats.Count{Hits: t.Both + t.Neither, N: t.total()})
}

// kappa is Cohen's. The usual large-sample interval shrinks to a point when
// the raters agree, so it is taken on the table with one task added to each cell.
func (t Table) kappa() Estimate {
	n := t.total()
	if t.Both == n || t.Neither == n {
		return Estimate{N: n}
	}
	value, _ := t.kappaWithError()
	centre, standardError := Table{t.Both + 1, t.OnlyFirst + 1, t.OnlySecond + 1, t.Neither + 1}.kappaWithError()
	half := distuv.UnitNormal.Quantile(1-stats.Alpha/2) * standardError
	return Estimate{&value, new(max(-1, min(value, centre-half))), new(min(1, max(value, centre+half))), n}
}

// kappaWithError uses the variance of Fleiss, Cohen and Everitt.
func (t Table) kappaWithError() (kappa, standardError float64) {
	n := float64(t.total())
	both, onlyFirst, onlySecond, neither := float64(t.Both)/n, float64(t.OnlyFirst)/n, float64(t.OnlySecond)/n, float64(t.Neither)/n
	first, second := both+onlyFirst, both+onlySecond
	chance := first*second + (1-first)*(1-second)
	kappa = (both + neither - chance) / (1 - chance)
	square := func(x float64) float64 { return x * x }
	agreeing := both*square(1-(first+second)*(1-kappa)) + neither*square(1-(2-first-second)*(1-kappa))
	differing := square(1-kappa) * (onlyFirst*square(1+second-first) + onlySecond*square(1+first-second))
	return kappa, math.Sqrt(max(0, agreeing+differing-square(kappa-chance*(1-kappa)))/n) / (1 - chance)
}

// signTest is the two-sided chance of a split this uneven, if either way is as likely.
func signTest(up, down int) float64 {
	if up == down {
		return 1
	}
	return min(1, 2*distuv.Binomial{N: float64(up + down), P: 0.5}.CDF(float64(min(up, down))))
}
