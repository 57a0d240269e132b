package assembly

import (
	"cmp"
	"fmt"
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

// delivery is a parcel that awaits its receipt.
type delivery struct {
	task    *task
	records map[*trace][]pendingRecord
	sentAt  time.Time
}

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
		case !ready:
			if current != t.previewed && now.Sub(t.since) >= historyPatience && t.rested(now, current) {
				parcels = append(parcels, a.preview(now, t, current))
			}
		case current != t.sent || t.hasNews(current) || len(t.members) == 0 && t.previewed != current:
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
	s := shape{records: t.records}
	for tr := range t.members {
		s.traces++
		s.overflowed = s.overflowed || tr.overflowed
		if t.expects(now, tr) {
			s.arriving++
		}
	}
	if s.overflowed {
		s.arriving = 0
	}
	return s
}

// hasNews finds what a shape can miss: a trace that took the place of one of the same size.
func (t *task) hasNews(current shape) bool {
	for tr := range t.members {
		if len(tr.unsent) > 0 {
			return !current.overflowed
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
	return a.resolve(t, func(*trace) bool { return true })
}

var stateRanks = map[trajectory.State]uint64{trajectory.StateWaiting: 1, trajectory.StateClosed: 2}

func (a *Assembler) revise(now time.Time, t *task, current shape) *parcel.Parcel {
	t.sent, t.previewed, t.sentAt = current, current, now
	p := a.resolve(t, func(tr *trace) bool { return !current.overflowed && t.expects(now, tr) })
	revision := uint64(current.records) << 2
	if task := p.Task; task != nil {
		if current.overflowed {
			task.State, task.CloseReason = trajectory.StateClosed, trajectory.CloseReasonSizeLimit
			task.Gaps = append(task.Gaps, trajectory.Gap{Kind: trajectory.GapSizeLimit, Detail: fmt.Sprintf(
				"only the task's first %d spans were judged: raise max_task_records", a.settings.MaxTaskRecords)})
		}
		revision |= stateRanks[task.State]
		if task.State == trajectory.StateClosed {
			t.counted[tally.Closed] = 1
		}
	} else {
		clear(t.counted)
	}
	// A task that lost a trace to another has fewer records than it had.
	t.revision = max(t.revision, revision)
	p.Revision = t.revision
	return a.send(now, p, t, slices.Collect(maps.Keys(t.members)))
}

func (a *Assembler) resolve(t *task, arriving func(*trace) bool) (p *parcel.Parcel) {
	p = &parcel.Parcel{Key: t.key, Revision: t.revision, RecordCount: t.records, Counted: maps.Clone(t.counted)}
	// The journal would bring the same task back after a crash, for ever.
	defer func() {
		if cause := recover(); cause != nil {
			a.settings.OnFault(t.key, cause)
		}
	}()
	var traces []*trajectory.Trace
	expected := map[*trajectory.Trace]bool{}
	for tr := range t.members {
		traces = append(traces, &tr.Trace)
		expected[&tr.Trace] = arriving(tr)
		p.TraceIDs = append(p.TraceIDs, tr.id.String())
	}
	p.Task = trajectory.Resolve(t.key, traces, func(tr *trajectory.Trace) bool { return expected[tr] })
	if p.Task != nil {
		p.TraceIDs = p.Task.TraceIDs
	} else if t.departed != nil && t.departed.task != nil {
		p.ReplacedBy = t.departed.task.key
	}
	return p
}

// send puts the traces' unsent records in the parcel, and starts to await its receipt.
func (a *Assembler) send(now time.Time, p *parcel.Parcel, t *task, traces []*trace) *parcel.Parcel {
	d := &delivery{task: t, records: map[*trace][]pendingRecord{}, sentAt: now}
	for _, tr := range traces {
		if len(tr.unsent) == 0 {
			continue
		}
		for _, pending := range tr.unsent {
			p.Records = append(p.Records, parcel.RecordOf(pending.Record))
		}
		d.records[tr], tr.unsent = tr.unsent, nil
		tr.inFlight++
	}
	if t != nil {
		t.inFlight++
	}
	p.Receipt = a.nextReceipt()
	a.deliveries[p.Receipt] = d
	return p
}

// Stored takes the store's receipts. It passes over those of other assemblers.
func (a *Assembler) Stored(receipts []uint64) {
	for _, receipt := range receipts {
		if d := a.endDelivery(receipt); d != nil {
			for _, records := range d.records {
				for _, pending := range records {
					a.settle(pending.entry)
				}
			}
		}
	}
}

// Redeliver has the next flush send again what was sent before a time and
// never reached the store. It returns the number of parcels lost.
func (a *Assembler) Redeliver(sentBefore time.Time, storeHolds func(receipt uint64) bool) (lost int) {
	for receipt, d := range a.deliveries {
		if !d.sentAt.Before(sentBefore) || storeHolds(receipt) {
			continue
		}
		a.endDelivery(receipt)
		for tr, records := range d.records {
			tr.unsent = append(tr.unsent, records...)
		}
		if d.task != nil {
			d.task.sent.arriving = -1
		}
		lost++
	}
	return lost
}

func (a *Assembler) endDelivery(receipt uint64) *delivery {
	d := a.deliveries[receipt]
	if d == nil {
		return nil
	}
	delete(a.deliveries, receipt)
	for tr := range d.records {
		tr.inFlight--
	}
	if d.task != nil {
		d.task.inFlight--
	}
	return d
}

// Busy reports whether an answer or a receipt is awaited.
func (a *Assembler) Busy() bool { return a.asking || len(a.deliveries) > 0 }

// forget drops what is wholly in the store and expects nothing more. A late
// record brings it back.
func (a *Assembler) forget(now time.Time) {
	// An answer on its way could be older than what would be dropped.
	if a.asking {
		return
	}
	stored := func(tr *trace) bool { return tr.recalled && len(tr.unsent) == 0 && tr.inFlight == 0 }
	for key, t := range a.tasks {
		done := t.inFlight == 0 && t.sent.arriving == 0 && t.ready() && a.shapeOf(now, t) == t.sent
		for tr := range t.members {
			done = done && stored(tr) && !t.expects(now, tr)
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
