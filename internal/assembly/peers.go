package assembly

import (
	"time"

	"github.com/tracewarden/tracewarden/internal/revision/parcel"
	"github.com/tracewarden/tracewarden/internal/revision/tally"
	"github.com/tracewarden/tracewarden/trajectory"
)

// Peers is what is known of the other collectors on the store. The zero value says that there are none.
type Peers struct {
	// Present says that another collector may hold a part of any task.
	Present bool
	// Live are the ids of those that are taken to see their tasks through.
	Live map[string]bool
	// StoredUntil is a time before which all that they acknowledged is in the store.
	StoredUntil time.Time
}

// Contribution is one collector's latest word on a task. Revisions replace each
// other, and these do not, so together they name every trace of the task.
type Contribution struct {
	Key       trajectory.Key
	Collector string
	Open      bool
	// TraceIDs are in hex. Settled are those of them that expected no more records.
	TraceIDs, Settled []string
	Counted           tally.Tally
}

// ContributionOf sums up a revision.
func ContributionOf(p *parcel.Parcel, counted tally.Tally) Contribution {
	c := Contribution{Key: p.Key, TraceIDs: p.TraceIDs, Settled: p.TraceIDs, Counted: counted}
	if p.Task == nil || p.Task.State != trajectory.StateOpen {
		return c
	}
	arriving := map[string]bool{}
	for i := range p.Task.Steps {
		step := &p.Task.Steps[i]
		arriving[step.TraceID] = arriving[step.TraceID] || step.Evidence == trajectory.EvidenceArriving
	}
	c.Open, c.Settled = true, nil
	for _, id := range p.TraceIDs {
		if is, shown := arriving[id]; shown && !is {
			c.Settled = append(c.Settled, id)
		}
	}
	return c
}

// LooseContributions name the traces of records that travel with no task, each under its own id.
func LooseContributions(records []parcel.Record) (contributions []Contribution) {
	listed := map[string]bool{}
	for i := range records {
		if id := records[i].TraceID; !listed[id] {
			listed[id] = true
			contributions = append(contributions, Contribution{Key: trajectory.Key{ID: id}, TraceIDs: []string{id}})
		}
	}
	return contributions
}

// SetPeers takes the latest news of the other collectors.
func (a *Assembler) SetPeers(now time.Time, peers Peers) {
	joined := peers.Present && !a.peers.Present
	if a.peers = peers; !joined {
		return
	}
	for _, t := range a.tasks {
		if !t.shared {
			t.share(now)
		}
	}
	for _, tr := range a.traces {
		tr.unchecked = tr.unchecked || tr.task == nil && !tr.wroteAt.IsZero()
	}
}

// horizon is the time up to which a reading of the store shows all that the others have taken in.
func (a *Assembler) horizon() time.Time {
	if a.peers.Present {
		return a.peers.StoredUntil
	}
	return a.flushedAt
}

// TakeOver has tasks checked against the store, for a collector that is gone.
func (a *Assembler) TakeOver(now time.Time, keys []trajectory.Key) {
	for _, key := range keys {
		t := a.task(now, key)
		t.share(now)
		t.inherited, t.asked = true, false // an answer on its way may be too old
	}
}

// Duties say what another collector would have to take over from this one.
type Duties struct {
	// HeldSince is no later than its last write to any task that it still holds, or zero if it holds none.
	HeldSince time.Time
	// UncheckedSince is the same for the Unchecked ones, of which it has yet to read back what it wrote.
	UncheckedSince time.Time
	Unchecked      int
}

// Duties looks at every task.
func (a *Assembler) Duties() (d Duties) {
	note := func(wroteAt time.Time, unchecked bool) {
		d.HeldSince = earliest(d.HeldSince, wroteAt)
		if unchecked {
			d.UncheckedSince, d.Unchecked = earliest(d.UncheckedSince, wroteAt), d.Unchecked+1
		}
	}
	for _, t := range a.tasks {
		if !t.sealed || t.inFlight > 0 {
			note(t.wroteAt, t.unchecked || t.inFlight > 0)
		}
	}
	for _, p := range a.parked {
		note(p.wroteAt, p.unchecked)
	}
	for _, tr := range a.traces {
		if tr.task == nil && tr.unchecked {
			note(tr.wroteAt, true)
		}
	}
	return d
}

// earliest passes over a zero time.
func earliest(x, y time.Time) time.Time {
	if x.IsZero() || !y.IsZero() && y.Before(x) {
		return y
	}
	return x
}
