package regression

import (
	"slices"
	"time"
)

// The evidence against "nothing got worse" is the wealth of a gambler who bets
// that something did. While nothing has, every bet is at best fair, so the
// chance that a stake of 1 ever grows to 1/α is at most α (Ville's inequality).

const betCount = 5

// perBet has a figure for each bet.
type perBet [betCount]float64

var (
	// oddsRatios are the bets: how much likelier a task is to go wrong.
	oddsRatios = perBet{1.5, 2, 3, 8, 30}
	betShares  = perBet{0.2, 0.3, 0.25, 0.15, 0.1}
	evenPayout = perBet{1, 1, 1, 1, 1}
)

const (
	// headroom caps the wealth above the threshold, so that a long regression
	// takes no longer to clear than a short one.
	headroom = 10
	// amountCeiling is the multiple of the mean at which an amount is as bad as can be.
	amountCeiling = 8
	// amountTolerance is the rise in cost or steps that is no regression.
	amountTolerance = 1.2
	// outlier is the multiple of the mean beyond which an amount does not move it further.
	outlier = 100
	// leastPast is the number of tasks that make a reference.
	leastPast = 30
)

type evidence struct {
	Wealth perBet
	Since  time.Time `json:",omitzero"`
}

func (e *evidence) firing() bool { return !e.Since.IsZero() }

func (e *evidence) total() (sum float64) {
	for _, wealth := range e.Wealth {
		sum += wealth
	}
	return sum
}

// settle adds a stake, plays a round, and raises or clears the alarm.
func (e *evidence) settle(stake float64, payout perBet, threshold float64, now time.Time) {
	for i := range e.Wealth {
		e.Wealth[i] = (e.Wealth[i] + stake*betShares[i]) * payout[i]
	}
	total := e.total()
	if total >= threshold && !e.firing() {
		e.Since = now
	} else if total < 1 {
		e.Since = time.Time{}
	}
	if excess := total / (headroom * threshold); excess > 1 {
		for i := range e.Wealth {
			e.Wealth[i] /= excess
		}
	}
}

// level is a mean that forgets.
type level struct{ N, Sum float64 }

func (l level) mean() float64 { return l.Sum / max(l.N, 1) }

func (l level) plus(other level) level { return level{l.N + other.N, l.Sum + other.Sum} }

func (l *level) add(kind Kind, value, memory float64) {
	if kind.isAmount() && l.N >= leastPast && l.Sum > 0 {
		value = min(value, outlier*l.mean())
	}
	if l.N >= memory {
		l.Sum, l.N = l.Sum*(memory-1)/l.N, memory-1
	}
	l.N++
	l.Sum += value
}

// residual is how far a value is from the mean, on the scale that bets use.
func (l level) residual(kind Kind, value float64) float64 {
	if kind.isAmount() && l.Sum > 0 {
		return min(value/l.mean(), amountCeiling) - 1
	}
	return value - l.mean()
}

// betAgainstPast multiplies in the payouts of a value, at the odds that the past gives.
func (p *perBet) betAgainstPast(kind Kind, value float64, past level) {
	if past.N < leastPast || kind.isAmount() && past.Sum == 0 {
		return
	}
	// Half a failure is added, since none seen does not mean none possible.
	expected := min(1, (past.Sum+0.5)/past.N)
	if kind.isAmount() {
		value, expected = min(1, value/(amountCeiling*past.mean())), amountTolerance/amountCeiling
	}
	for i, odds := range oddsRatios {
		p[i] *= (1 + value*(odds-1)) / (1 + expected*(odds-1))
	}
}

// betSideBySide bets that the worse values of a block are the candidate's. Its
// payout is relative to the mean over all ways to deal the same values to the
// two sides, so it is fair whatever the level, and however that moves.
func betSideBySide(kind Kind, baseline, candidate []float64) perBet {
	payout := evenPayout
	values := slices.Concat(candidate, baseline)
	if len(baseline) == 0 || slices.Min(values) == slices.Max(values) {
		return payout
	}
	if kind.isAmount() {
		var mean float64
		for _, value := range values {
			mean += value / float64(len(values))
		}
		for i := range values {
			if i < len(candidate) {
				values[i] /= amountTolerance
			}
			values[i] = min(1, values[i]/(amountCeiling*mean))
		}
	}
	deals := 1.0
	for i := range candidate {
		deals *= float64(len(values)-i) / float64(i+1)
	}
	for bet, odds := range oddsRatios {
		// sums[k] is the sum, over all choices of k values, of their weights' product.
		sums := [blockSize + 1]float64{1}
		for i, value := range values {
			weight := 1 + value*(odds-1)
			if i < len(candidate) {
				payout[bet] *= weight
			}
			for k := min(i+1, len(candidate)); k > 0; k-- {
				sums[k] += sums[k-1] * weight
			}
		}
		payout[bet] *= deals / sums[len(candidate)]
	}
	return payout
}
