package regression

import "time"

const (
	// pastMemory and recentMemory are about how many tasks a level remembers.
	pastMemory, recentMemory = 5000, 200
	// driftShare is the part of the allowance for false alarms that goes to drift.
	driftShare = 0.2
	// openingShare is the part of a release's stake that is bet on its being
	// worse from the start. The rest trickles in, for one that turns worse later.
	openingShare = 0.85
	// sightGain is a fall in the share of unsure tasks that chance does not explain.
	sightGain = 0.25
)

// watch is the state of one series.
type watch struct {
	Series
	Definition string `json:",omitempty"`
	Present    presence
	Recent     level
	Drift      evidence
	Bursts     burstiness
	// UnsurePast and UnsureNow are the share of samples that are unsure.
	UnsurePast, UnsureNow level `json:",omitzero"`
	// Arms are by the variant's ID.
	Arms map[int]*arm

	// samples are those of the block at hand.
	samples []sample
}

// arm is one variant's part of a series.
type arm struct {
	Past, Recent level
	// Worse is the evidence that it is worse than the baseline.
	Worse evidence
	// Comparison is how that was last gathered. It is empty before the first bet.
	Comparison Comparison `json:",omitempty"`
}

type sample struct {
	variant    *variant
	value      float64
	definition string
	unsure     bool
}

// round is what all series share in one block.
type round struct {
	*lineup
	config Config
	now    time.Time
	fed    int
}

func (w *watch) arm(id int) *arm {
	if w.Arms[id] == nil {
		w.Arms[id] = new(arm)
	}
	return w.Arms[id]
}

func (w *watch) firing() bool {
	for _, a := range w.Arms {
		if a.Worse.firing() {
			return true
		}
	}
	return w.Drift.firing()
}

func (w *watch) values(id int) (values []float64) {
	for _, s := range w.samples {
		if s.variant.ID == id {
			values = append(values, s.value)
		}
	}
	return values
}

// play bets on a block, and then learns from it. alpha is the series' allowance.
func (w *watch) play(r round, alpha float64) {
	trickle := float64(min(r.fed-w.Present.Last, horizon)) / horizon
	w.Present.note(r.fed, len(w.samples))
	if w.Drift.firing() && r.now.Sub(w.Drift.Since) >= r.config.AcceptAfter {
		w.Drift = evidence{}
		for _, a := range w.Arms {
			a.Past = level{}
		}
	}
	tasksPerTask := w.Bursts.tasksPerTask()
	for _, v := range r.Variants {
		if r.isCandidate(v) {
			w.compare(r, v, trickle, 1/(alpha*(1-driftShare)), tasksPerTask)
		}
	}
	w.Drift.settle(trickle, w.betOnDrift(r.Baseline).tempered(tasksPerTask), 1/(alpha*driftShare), r.now)
	if w.Drift.firing() {
		w.Bursts.interrupt()
	}
	for _, s := range w.samples {
		a := w.arm(s.variant.ID)
		w.Recent.add(w.Kind, s.value, recentMemory)
		a.Recent.add(w.Kind, s.value, recentMemory)
		// A regression must not become the past that it is measured by.
		if !w.Drift.firing() {
			a.Past.add(w.Kind, s.value, pastMemory)
			w.Bursts.add(a.Past.residual(w.Kind, s.value))
		}
	}
}

// compare bets that a candidate is worse than the baseline.
func (w *watch) compare(r round, candidate *variant, trickle, threshold, tasksPerTask float64) {
	values := w.values(candidate.ID)
	if len(values) == 0 {
		return
	}
	a, payout, stake := w.arm(candidate.ID), evenPayout, (1-openingShare)*trickle
	if a.Comparison == "" {
		stake += openingShare
	}
	// A standing alarm keeps its name, so that nobody is paged for it twice.
	comparison, reference := ComparisonCanary, r.referenceOf(candidate).ID
	past := w.arm(reference).Past
	switch {
	case !candidate.alone():
		payout = betSideBySide(w.Kind, w.values(reference), values)
	case a.Worse.firing():
		for _, value := range values {
			payout.betAgainstPast(w.Kind, value, past)
		}
	case past.N >= leastPast && !w.Drift.firing(): // a release is not blamed for what began before it
		// If nothing changed, its own tasks say as much about the level as the baseline's.
		comparison, past = ComparisonCutover, past.plus(a.Past)
		for _, value := range values {
			payout.betAgainstPast(w.Kind, value, past)
			past.add(w.Kind, value, 2*pastMemory)
		}
	}
	if !a.Worse.firing() {
		a.Comparison = comparison
	}
	a.Worse.settle(stake*candidate.Stake, payout.tempered(tasksPerTask), threshold, r.now)
}

// betOnDrift bets that tasks are worse than their own variant's past, so that
// traffic which moves between variants is no drift.
func (w *watch) betOnDrift(baseline int) perBet {
	payout, pasts := evenPayout, map[int]level{}
	for _, s := range w.samples {
		past, known := pasts[s.variant.ID]
		if !known {
			past = w.arm(s.variant.ID).Past
		}
		if w.Drift.firing() && past.N < leastPast {
			past = w.arm(baseline).Past // a release that mends it clears the alarm
		}
		payout.betAgainstPast(w.Kind, s.value, past)
		if !w.Drift.firing() {
			past.add(w.Kind, s.value, pastMemory)
		}
		pasts[s.variant.ID] = past
	}
	return payout
}
