package assembly

import (
	"slices"
	"time"
)

// needsMemory reports a trace of which the store may lack something.
func (tr *trace) needsMemory() bool { return !tr.recalled || len(tr.unsent) > 0 || tr.inFlight > 0 }

// forget drops what is wholly in the store and expects nothing more. A late
// record brings it back.
func (a *Assembler) forget(now time.Time) {
	// An answer on its way could be older than what would be dropped.
	if a.asking {
		return
	}
	for _, t := range a.tasks {
		if t.inFlight > 0 || now.Before(t.quietUntil) || !t.ready() {
			continue
		}
		active := func(tr *trace) bool { return tr.needsMemory() || t.expects(now, tr) }
		if t.sealed {
			// A session that never ends would otherwise keep every trace.
			t.remove(func(tr *trace) bool {
				if !active(tr) {
					delete(a.traces, tr.id)
				}
				return !active(tr)
			})
		}
		done := (!t.shared || t.agreed) && t.sent.arriving == 0 && a.shapeOf(now, t) == t.sent
		if (t.sealed || done) && !slices.ContainsFunc(t.members, active) {
			a.drop(t)
		}
	}
	for id, tr := range a.traces {
		if tr.task == nil && !tr.needsMemory() && !tr.unchecked && now.Sub(tr.lastArrival) >= a.settings.Grace {
			delete(a.traces, id)
		}
	}
	a.park(now)
}

func (a *Assembler) drop(t *task) {
	delete(a.tasks, t.key)
	for _, tr := range t.members {
		delete(a.traces, tr.id)
	}
}
