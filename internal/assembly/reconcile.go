package assembly

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/tracewarden/tracewarden/internal/revision/tally"
	"github.com/tracewarden/tracewarden/trajectory"
)

// Collectors that share a store reconcile their tasks by three rules.
//
//  1. Whoever writes to a task reads it back, and holds it until the store has a
//     finished revision of just what it sees there. Of two that write at once, at
//     least one then sees the other's records.
//  2. Only the last to have written judges the whole again. The others wait for it.
//  3. A wait for stragglers ends only by a reading that was made after every peer
//     had stored what it took in during that wait.

const (
	// checkDelay is longer than a collector that was alone takes to notice another.
	checkDelay = 2 * time.Second
	// The pause between two checks of a quiet task doubles up to maxCheckPause.
	maxCheckPause = 30 * time.Second
)

// sharing is the state of a task of which other collectors may hold a part.
type sharing struct {
	shared bool
	// seenUntil stands in for the clock in its waits.
	seenUntil time.Time
	// wroteAt is when its last stored revision was sent. It is unchecked until a
	// reading shows that the store is right, or that a peer will make it so.
	wroteAt   time.Time
	unchecked bool
	// checkAt is zero from a write until its receipt.
	checkAt time.Time
	pause   time.Duration
	// asked says that it is in the present question, and has not been written since.
	asked bool
	// deferredAt is since when it has been left to a peer, if it is.
	deferredAt time.Time
	// owes says that it has taken a trace from another task, and so must be written with what was counted of that.
	owes bool
	// inherited says that it was taken over from a collector that may have left anything undone.
	inherited bool
	// agreed is set once nothing is left to do, and wasStored once a reading has shown a revision.
	agreed, wasStored bool
}

// share has a task checked from now on.
func (t *task) share(now time.Time) {
	if !t.shared {
		t.seenUntil = now // what has ended stays so
	}
	t.shared, t.unchecked, t.agreed = true, true, false
	t.wroteAt, t.checkAt = cmp.Or(t.wroteAt, now), now
	t.wake(now)
}

func (s *sharing) noteWrite(now time.Time) {
	s.wroteAt, s.owes = cmp.Or(s.wroteAt, now), false
	if s.shared {
		s.unchecked, s.asked, s.agreed = true, false, false
		s.checkAt, s.pause, s.deferredAt = time.Time{}, 0, time.Time{}
	}
}

// needsCheck reports a task that is due to be read again.
func (a *Assembler) needsCheck(t *task) bool {
	if !t.shared || t.agreed || t.sealed || t.inFlight > 0 || a.hurried {
		return false
	}
	expiry := t.nextExpiry(a.flushedAt)
	if t.checkAt.IsZero() {
		t.checkAt = a.flushedAt.Add(checkDelay)
		// The reading that ends its wait is near enough to serve for both.
		if !expiry.IsZero() && expiry.Sub(a.flushedAt) <= a.settings.Grace {
			t.checkAt = expiry.Add(maxCheckPause / 2)
		}
	}
	return !a.flushedAt.Before(t.checkAt) || t.deferredAt.IsZero() && !expiry.IsZero() && !a.horizon().Before(expiry)
}

// askAboutShared adds to a question the tasks and the traces in no task that are due to be read again.
func (a *Assembler) askAboutShared(q *Question) {
	q.Known = map[pcommon.TraceID]int{}
	a.askedHorizon = a.horizon()
	for _, key := range q.Tasks {
		t := a.tasks[key]
		if t.asked = t.shared && t.inFlight == 0; !t.asked {
			continue
		}
		q.Shared = true
		for _, tr := range t.members {
			if !tr.lastArrival.IsZero() && tr.id.String() != key.ID {
				q.Aliases = append(q.Aliases, trajectory.Key{Namespace: key.Namespace, ID: tr.id.String()})
			}
			if tr.recalled && tr.inFlight == 0 {
				q.Known[tr.id] = max(0, tr.Len()-len(tr.unsent))
			}
		}
	}
	for id, tr := range a.traces {
		if tr.unchecked && tr.task == nil && !tr.needsMemory() && a.flushedAt.Sub(tr.wroteAt) >= checkDelay && !a.hurried && len(q.Known) < 2*maxQuestion {
			q.Known[id], tr.asked = tr.Len(), true
		}
	}
	q.Shared = q.Shared || len(q.Known) > 0
}

// leaveOutFormerMembers drops the traces that only an old contribution names, and
// that are another task's by now. Two tasks that have swapped traces would
// otherwise bring each other back for ever.
func (a *Assembler) leaveOutFormerMembers(stored map[pcommon.TraceID][]trajectory.Record, history History) {
	wanted := map[pcommon.TraceID]bool{}
	for _, head := range history.Heads {
		maps.Copy(wanted, setOf(head.TraceIDs))
	}
	for _, c := range history.Contributions {
		t := a.tasks[c.Key]
		for id := range setOf(c.TraceIDs) {
			if t != nil && !wanted[id] && a.traces[id] == nil {
				key, _ := traceOf(stored[id]).Task()
				wanted[id] = key == c.Key || t.inherited
			}
		}
	}
	maps.DeleteFunc(stored, func(id pcommon.TraceID, _ []trajectory.Record) bool { return !wanted[id] && a.traces[id] == nil })
}

// gain takes the records that peers have stored of a trace that was recalled before.
func (a *Assembler) gain(now time.Time, tr *trace, records []trajectory.Record) {
	var gained trajectory.Trace
	before := tr.Len()
	for _, record := range records {
		if !tr.Has(record) {
			gained.Add(record)
			tr.admit(record)
		}
	}
	if tr.Len() == before {
		return
	}
	tr.lastArrival, tr.presumed = now, false
	a.place(now, tr)
	if tr.task != nil && !tr.task.shared {
		tr.task.share(now)
	}
	a.leaveFormer(now, tr, &gained)
}

// reconcileAll decides what is to be done about each shared task that an answer covers.
func (a *Assembler) reconcileAll(now time.Time, q Question, history History) {
	a.setWaits()
	for id := range q.Known {
		if tr := a.traces[id]; tr.asked {
			tr.asked, tr.unchecked = false, false
		}
	}
	heads, latest := map[trajectory.Key]*Head{}, map[trajectory.Key]*Contribution{}
	for i := range history.Heads {
		heads[history.Heads[i].Key] = &history.Heads[i]
	}
	for i := range history.Contributions {
		c := &history.Contributions[i]
		latest[c.Key] = c
		a.inherit(c)
	}
	for _, key := range q.Tasks {
		if t := a.tasks[key]; t.asked {
			t.asked = false
			a.reconcile(now, t, heads[key], latest[key])
		}
	}
}

// inherit notes what a peer has counted, though its revision may have been replaced.
func (a *Assembler) inherit(c *Contribution) {
	if t := a.tasks[c.Key]; t != nil && t.shared {
		t.counted.Raise(c.Counted)
	}
	// It may have known a trace under another name. A breach's id is the same under any.
	var breaches tally.Tally
	for _, id := range c.TraceIDs {
		if tr := a.traces[traceID(id)]; tr != nil && tr.task != nil && tr.task.shared && tr.task.key != c.Key {
			if breaches == nil {
				_, breaches = c.Counted.Split()
			}
			tr.task.counted.Raise(breaches)
		}
	}
}

// reconcile compares a task with its latest revision and contribution, either of which may be nil.
func (a *Assembler) reconcile(now time.Time, t *task, head *Head, last *Contribution) {
	t.wake(now)
	t.pause = min(max(2*t.pause, checkDelay), maxCheckPause)
	t.checkAt = now.Add(t.pause)
	mine := last != nil && last.Collector == a.settings.Self
	t.dateRecalledTraces(head, last, mine)
	busy := slices.ContainsFunc(t.members, (*trace).needsMemory)
	if head == nil {
		a.reconcileUnstored(t, last, busy)
		return
	}
	t.wasStored = true
	a.noteDepartures(t, head)
	same := t.isWhatWasJudged(head)
	switch {
	case head.Retry:
		t.sent.arriving = -1
	case t.sealed, same && !head.Open && !busy:
		t.agree()
		t.sent = shape{traces: len(t.members), records: t.records}
	case busy:
		// It is about to be written, or asked about again.
		t.endEarlierWaits(a.askedHorizon, mine)
	case !mine && a.defers(now, t, last):
		t.unchecked, t.sent = false, a.shapeOf(now, t)
		t.previewed = t.sent
	default:
		t.deferredAt, t.sent = time.Time{}, a.shapeOf(now, t)
		// To write is also to become the last to have written.
		if t.unchecked = !same || !mine || t.sent.arriving == 0; t.unchecked {
			t.sent.arriving = -1
		}
		if !same {
			a.reconciled++
		}
		if same && mine && a.askedHorizon.After(t.seenUntil) {
			// The sooner that it is written, the less the chance that a peer does the same.
			t.seenUntil, t.sentAt = a.askedHorizon, t.sentAt.Add(-minRest)
		}
	}
}

// endEarlierWaits serves a task that is still growing. No reading may ever find
// it at rest, and its earlier turns' verdicts must not wait for one.
func (t *task) endEarlierWaits(horizon time.Time, mine bool) {
	if !t.heard().After(horizon) {
		return
	}
	if !mine {
		horizon = horizon.Add(-checkDelay) // by then the peer has stored what it counted
	}
	if horizon.After(t.seenUntil) {
		t.seenUntil = horizon
	}
}

func (a *Assembler) reconcileUnstored(t *task, last *Contribution, busy bool) {
	switch {
	case busy:
	case t.wasStored && last == nil:
		// It was purged. Writing it again would bring its content back.
		a.drop(t)
		t.members, t.records, t.bytes = nil, 0, 0
	case len(t.members) == 0:
		t.agree()
	default:
		t.sent.arriving = -1
	}
}

func (t *task) agree() {
	t.agreed, t.unchecked, t.resumedAt = true, false, time.Time{}
	for _, tr := range t.members {
		tr.lastArrival = time.Time{}
	}
}

// defers leaves a task to the peer that wrote last, unless that seems to have let it go.
func (a *Assembler) defers(now time.Time, t *task, last *Contribution) bool {
	if last == nil || !last.Open || !a.peers.Live[last.Collector] || len(t.members) == 0 || t.owes {
		return false
	}
	if t.deferredAt.IsZero() || t.heard().After(t.deferredAt) {
		t.deferredAt = now
	}
	return a.horizon().Sub(t.deferredAt) < max(a.settings.Idle, a.settings.LogIdle)+4*maxCheckPause
}

// dateRecalledTraces ends the waits that were begun only because it was not known when a trace had last grown.
func (t *task) dateRecalledTraces(head *Head, last *Contribution, mine bool) {
	if !slices.ContainsFunc(t.members, func(tr *trace) bool { return tr.presumed }) {
		return
	}
	var settled map[pcommon.TraceID]bool
	if last != nil {
		settled = setOf(last.Settled)
	} else if head != nil && !head.Open {
		settled = setOf(head.TraceIDs)
	}
	for _, tr := range t.members {
		switch {
		case !tr.presumed:
		case settled[tr.id]:
			tr.lastArrival = time.Time{}
		case t.parked != nil && (mine || t.parked.heard.IsZero()):
			tr.lastArrival = t.parked.heard
		}
		tr.presumed = false
	}
}

// noteDepartures finds the traces that the head lists and that have since been named for another task.
func (a *Assembler) noteDepartures(t *task, head *Head) {
	for _, id := range head.TraceIDs {
		if tr := a.traces[traceID(id)]; tr != nil && tr.task != nil && tr.task != t && !slices.Contains(tr.formerTasks, t) {
			tr.leave(t)
		}
	}
}

// isWhatWasJudged does not go by the revision's number, which two different revisions can share.
func (t *task) isWhatWasJudged(head *Head) bool {
	if head.RecordCount != t.records || len(head.TraceIDs) != len(t.members) {
		return false
	}
	listed := setOf(head.TraceIDs)
	return !slices.ContainsFunc(t.members, func(tr *trace) bool { return !listed[tr.id] })
}

// Reconciled says how often a task was found to differ from its stored revision, since the last call.
func (a *Assembler) Reconciled() (count int) {
	count, a.reconciled = a.reconciled, 0
	return count
}
