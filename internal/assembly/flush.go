package assembly

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tracewarden/tracewarden/internal/parcel"
	"github.com/tracewarden/tracewarden/internal/tally"
	"github.com/tracewarden/tracewarden/trajectory"
)

const (
	// historyPatience is how long a task waits for its history before it is
	// judged without, so that harm is reported while the store is away.
	historyPatience = 2 * time.Second
	// An open task is judged again after minRest, or after restPerRecord for
	// each of its records, so that a huge one cannot crowd out the rest.
	minRest       = time.Second
	restPerRecord = 100 * time.Microsecond
	// firstRest lets the other requests of an export arrive before a new task is judged.
	firstRest = 750 * time.Millisecond
	// maxHoldBack is the longest that a change is kept from the store because the task is about to close.
	maxHoldBack = 6 * time.Second
)

// Flush returns the parcels that are due, and forgets the tasks that are done.
func (a *Assembler) Flush(now time.Time) []*parcel.Parcel {
	a.setWaits()
	a.unpark(now)
	var parcels []*parcel.Parcel
	var loose []*trace
	for _, t := range a.tasks {
		if now.Before(t.quietUntil) {
			continue
		}
		t.wake(now)
		current, ready := a.shapeOf(now, t), t.ready()
		if ready {
			t.since = now
		}
		switch {
		case t.sealed:
			loose = append(loose, t.members...)
		case !ready:
			if current != t.previewed && now.Sub(t.since) >= historyPatience && t.rested(now, current) {
				parcels = append(parcels, a.preview(now, t, current, func(*trace) bool { return true }))
			}
		case current == t.sent && !t.hasNews() && (len(t.members) > 0 || t.previewed == current):
			t.quietUntil = t.nextExpiry(now)
		case !t.rested(now, current) && !a.hurried:
		case a.holdsBack(now, t, current):
			if current != t.previewed {
				parcels = append(parcels, a.preview(now, t, current, func(tr *trace) bool { return t.expects(now, tr) }))
			}
			t.quietUntil = slices.MinFunc([]time.Time{t.nextExpiry(now), t.unstoredSince.Add(maxHoldBack)}, time.Time.Compare)
		default:
			parcels = append(parcels, a.revise(now, t, current))
		}
	}
	for _, tr := range a.traces {
		if tr.task == nil && tr.recalled {
			loose = append(loose, tr)
		}
	}
	if slices.ContainsFunc(loose, func(tr *trace) bool { return len(tr.unsent) > 0 }) {
		parcels = append(parcels, a.send(now, new(parcel.Parcel), nil, loose))
	}
	a.forget(now)
	// A retired task hands its counts to its successor, so it goes first.
	slices.SortFunc(parcels, func(x, y *parcel.Parcel) int { return cmp.Compare(y.ReplacedBy.ID, x.ReplacedBy.ID) })
	return parcels
}

// Hurry stops the wait for stragglers, ahead of a shutdown. A trace whose end
// has not arrived stays open, for the next process to take up.
func (a *Assembler) Hurry() {
	a.setWaits()
	for _, tr := range a.traces {
		if tr.wait <= a.settings.Grace {
			tr.wait = 0
		}
	}
	a.hurried = true
	for _, t := range a.tasks {
		t.sentAt, t.quietUntil = time.Time{}, time.Time{}
	}
}

// holdsBack reports a task that only waits for stragglers. It is judged for the
// metrics now, and stored once, when it closes. Tasks that trade traces are not held.
func (a *Assembler) holdsBack(now time.Time, t *task, current shape) bool {
	if current.arriving == 0 || t.sent.arriving < 0 || t.departed != nil {
		return false
	}
	for _, tr := range t.members {
		// The task that it came from is being retired, and something must show in its place.
		shown := slices.ContainsFunc(tr.formerTasks, func(former *task) bool { return former.revision > 0 || former.inFlight > 0 })
		if shown || t.expects(now, tr) && tr.wait > min(a.settings.Grace, maxHoldBack) {
			return false
		}
	}
	t.unstoredSince = cmp.Or(t.unstoredSince, now)
	return now.Sub(t.unstoredSince) < maxHoldBack
}

// nextExpiry is when the first of the task's waits ends, or zero if it has none.
func (t *task) nextExpiry(now time.Time) (next time.Time) {
	for _, tr := range t.members {
		for _, from := range []time.Time{tr.lastArrival, t.resumedAt} {
			if end := from.Add(tr.wait); end.After(now) && (next.IsZero() || end.Before(next)) {
				next = end
			}
		}
	}
	return next
}

func (t *task) expects(now time.Time, tr *trace) bool {
	return now.Sub(tr.lastArrival) < tr.wait || now.Sub(t.resumedAt) < tr.wait
}

func (a *Assembler) shapeOf(now time.Time, t *task) shape {
	s := shape{traces: len(t.members), records: t.records}
	for _, tr := range t.members {
		if t.expects(now, tr) {
			s.arriving++
		}
	}
	if t.cut = t.cut || a.settings.Task.Exceeded(t.records, t.bytes); t.cut {
		s.arriving = 0
	}
	return s
}

// hasNews finds what a shape can miss: a trace that took the place of one of the same size.
func (t *task) hasNews() bool {
	return slices.ContainsFunc(t.members, func(tr *trace) bool { return len(tr.unsent) > 0 })
}

func (t *task) rested(now time.Time, current shape) bool {
	return current.arriving == 0 || now.Sub(t.sentAt) >= max(minRest, time.Duration(current.records)*restPerRecord)
}

// preview judges a task for the metrics alone, and as open, since more of it may be in the store or on its way.
func (a *Assembler) preview(now time.Time, t *task, current shape, arriving func(*trace) bool) *parcel.Parcel {
	t.previewed, t.sentAt = current, now
	p, _ := a.resolve(t, arriving)
	if p.Task != nil {
		p.Task.State, p.Task.CloseReason = trajectory.StateOpen, ""
	}
	return p
}

var stateRanks = map[trajectory.State]uint64{trajectory.StateWaiting: 1, trajectory.StateClosed: 2}

func (a *Assembler) revise(now time.Time, t *task, current shape) *parcel.Parcel {
	t.sent, t.previewed, t.sentAt, t.sealed = current, current, now, t.cut
	t.unstoredSince = time.Time{}
	// A task that lost a trace to another has fewer records than it had.
	t.revision = max(t.revision, uint64(current.records)<<2)
	p, resolved := a.resolve(t, func(tr *trace) bool { return t.expects(now, tr) })
	t.hollow = resolved && p.Task == nil
	if task := p.Task; task != nil {
		t.revision = max(t.revision, uint64(current.records)<<2|stateRanks[task.State])
		if task.State == trajectory.StateClosed {
			t.counted[tally.Closed] = 1
		}
	} else if resolved {
		clear(t.counted)
	}
	p.Revision = t.revision
	return a.send(now, p, t, t.members)
}

func (a *Assembler) resolve(t *task, arriving func(*trace) bool) (p *parcel.Parcel, resolved bool) {
	p = &parcel.Parcel{Key: t.key, Revision: t.revision, RecordCount: t.records, Counted: maps.Clone(t.counted)}
	// The journal would bring the same task back after a crash, for ever.
	defer func() {
		if cause := recover(); cause != nil {
			// A preview lacks traces that a retry would need, and its revision will follow.
			if t.ready() {
				a.settings.OnFault(Fault{p, cause, t.cut})
			}
			p = new(parcel.Parcel)
		}
	}()
	limits, traces := a.settings.Task, make([]*trajectory.Trace, len(t.members))
	expected := map[*trajectory.Trace]bool{}
	for i, tr := range t.members {
		traces[i], expected[&tr.Trace] = &tr.Trace, arriving(tr)
		p.TraceIDs = append(p.TraceIDs, tr.id.String())
	}
	if t.cut && !limits.Exceeded(t.records, t.bytes) {
		limits.Records = max(1, t.records-1) // the limits have risen, but what came while it was sealed is not here
	}
	p.Task = a.resolveTask(limits, t.key, traces, func(tr *trajectory.Trace) bool { return expected[tr] })
	if p.Task != nil {
		p.TraceIDs = p.Task.TraceIDs
	} else if t.departed != nil && t.departed.task != nil {
		p.ReplacedBy = t.departed.task.key
	}
	return p, true
}
