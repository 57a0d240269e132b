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
)

// Flush returns the parcels that are due, and forgets the tasks that are done.
func (a *Assembler) Flush(now time.Time) []*parcel.Parcel {
	a.setWaits()
	var parcels []*parcel.Parcel
	var loose []*trace
	for _, t := range a.tasks {
		current, ready := a.shapeOf(now, t), t.ready()
		if ready {
			t.since = now
		}
		switch {
		case t.sealed:
			if ready {
				loose = slices.AppendSeq(loose, maps.Keys(t.members))
			}
		case !ready:
			if current != t.previewed && now.Sub(t.since) >= historyPatience && t.rested(now, current) {
				parcels = append(parcels, a.preview(now, t, current))
			}
		case current != t.sent || t.hasNews() || len(t.members) == 0 && t.previewed != current:
			if t.rested(now, current) {
				parcels = append(parcels, a.revise(now, t, current))
			}
		default:
			loose = slices.AppendSeq(loose, maps.Keys(t.members))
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
	for _, t := range a.tasks {
		t.sentAt = time.Time{}
	}
}

func (t *task) expects(now time.Time, tr *trace) bool {
	return now.Sub(tr.lastArrival) < tr.wait || now.Sub(t.resumedAt) < tr.wait
}

func (a *Assembler) shapeOf(now time.Time, t *task) shape {
	s, bytes := shape{records: t.records}, 0
	for tr := range t.members {
		s.traces++
		bytes += tr.bytes
		if t.expects(now, tr) {
			s.arriving++
		}
	}
	if t.cut = t.cut || a.settings.Task.Exceeded(t.records, bytes); t.cut {
		s.arriving = 0
	}
	return s
}

// hasNews finds what a shape can miss: a trace that took the place of one of the same size.
func (t *task) hasNews() bool {
	for tr := range t.members {
		if len(tr.unsent) > 0 {
			return true
		}
	}
	return false
}

func (t *task) rested(now time.Time, current shape) bool {
	return current.arriving == 0 || now.Sub(t.sentAt) >= max(minRest, time.Duration(current.records)*restPerRecord)
}

// preview judges a task as open, whatever its traces say, since more of it may be in the store.
func (a *Assembler) preview(now time.Time, t *task, current shape) *parcel.Parcel {
	t.previewed, t.sentAt = current, now
	p, _ := a.resolve(t, func(*trace) bool { return true })
	if p.Task != nil {
		p.Task.State, p.Task.CloseReason = trajectory.StateOpen, ""
	}
	return p
}

var stateRanks = map[trajectory.State]uint64{trajectory.StateWaiting: 1, trajectory.StateClosed: 2}

func (a *Assembler) revise(now time.Time, t *task, current shape) *parcel.Parcel {
	t.sent, t.previewed, t.sentAt, t.sealed = current, current, now, t.cut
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
	return a.send(now, p, t, slices.Collect(maps.Keys(t.members)))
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
	limits, bytes := a.settings.Task, 0
	var traces []*trajectory.Trace
	expected := map[*trajectory.Trace]bool{}
	for tr := range t.members {
		traces, bytes = append(traces, &tr.Trace), bytes+tr.bytes
		expected[&tr.Trace] = arriving(tr)
		p.TraceIDs = append(p.TraceIDs, tr.id.String())
	}
	if t.cut && !limits.Exceeded(t.records, bytes) {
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

// forget drops what is wholly in the store and expects nothing more. A late
// record brings it back.
func (a *Assembler) forget(now time.Time) {
	// An answer on its way could be older than what would be dropped.
	if a.asking {
		return
	}
	stored := func(tr *trace) bool { return tr.recalled && len(tr.unsent) == 0 && tr.inFlight == 0 }
	for key, t := range a.tasks {
		if t.inFlight > 0 {
			continue
		}
		ready := t.ready()
		done := ready && (t.sealed || t.sent.arriving == 0 && a.shapeOf(now, t) == t.sent)
		for tr := range t.members {
			spent := stored(tr) && !t.expects(now, tr)
			done = done && spent
			// A session that never ends would otherwise keep every trace.
			if spent && t.sealed && ready {
				delete(t.members, tr)
				delete(a.traces, tr.id)
				t.records -= tr.Len()
			}
		}
		if done {
			delete(a.tasks, key)
			for tr := range t.members {
				delete(a.traces, tr.id)
			}
		}
	}
	for id, tr := range a.traces {
		if tr.task == nil && stored(tr) && now.Sub(tr.lastArrival) >= a.settings.Grace {
			delete(a.traces, id)
		}
	}
}
