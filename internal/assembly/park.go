package assembly

import (
	"slices"
	"strings"
	"time"

	"github.com/tracewarden/tracewarden/trajectory"
)

const (
	// taskOverhead is about what a task in memory costs beyond its records' bytes.
	taskOverhead = 2048
	// Parked tasks are looked at once in unparkInterval, and so many brought back at a time.
	unparkInterval = time.Second
	unparkedAtOnce = 2000
)

// parkedTask is an open task of which only the store has the records. Its next
// record brings it back, or else the end of its wait.
type parkedTask struct {
	heard, until, wroteAt time.Time
	shared, unchecked     bool
}

// park frees the open tasks that have been silent longest, if memory is short.
func (a *Assembler) park(now time.Time) {
	size := 0
	for _, t := range a.tasks {
		size += t.bytes + taskOverhead
	}
	if a.settings.ResidentBytes == 0 || size <= a.settings.ResidentBytes {
		return
	}
	var idle []*task
	for _, t := range a.tasks {
		// A shared task that has closed is about to be checked, and then leaves by itself.
		if now.Before(t.quietUntil) && t.sent.arriving != 0 && t.inFlight == 0 && t.unstoredSince.IsZero() && !slices.ContainsFunc(t.members, (*trace).needsMemory) {
			idle = append(idle, t)
		}
	}
	slices.SortFunc(idle, func(x, y *task) int { return x.heard().Compare(y.heard()) })
	for _, t := range idle {
		// Going well below the limit spares the next flushes this work.
		if size <= a.settings.ResidentBytes*3/4 {
			break
		}
		size -= t.bytes + taskOverhead
		a.drop(t)
		// The copies pin no record.
		a.parked[trajectory.Key{Namespace: strings.Clone(t.key.Namespace), ID: strings.Clone(t.key.ID)}] = t.parking(now)
	}
}

func (t *task) parking(now time.Time) parkedTask {
	p := parkedTask{heard: t.heard(), until: t.quietUntil, wroteAt: t.wroteAt, shared: t.shared, unchecked: t.unchecked}
	if t.shared {
		if p.until = t.nextExpiry(now); t.unchecked || p.until.IsZero() {
			p.until = now.Add(checkDelay)
		}
	}
	return p
}

// heard is when the task last had a record.
func (t *task) heard() time.Time {
	heard := t.resumedAt
	for _, tr := range t.members {
		if tr.lastArrival.After(heard) {
			heard = tr.lastArrival
		}
	}
	return heard
}

// unpark has the store asked about the parked tasks whose wait is over.
func (a *Assembler) unpark(now time.Time) {
	if now.Sub(a.unparkedAt) < unparkInterval {
		return
	}
	a.unparkedAt = now
	var due []trajectory.Key
	horizon := a.horizon()
	for key, p := range a.parked {
		if !horizon.Before(p.until) {
			if due = append(due, key); len(due) == unparkedAtOnce {
				break
			}
		}
	}
	a.Adopt(now, due)
}
