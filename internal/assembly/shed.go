package assembly

import (
	"slices"
	"time"
)

// Shed stops the wait for the traces that have been silent longest, until the open
// tasks are within their limits. A task that closes so is reopened by its next
// record, like any other. Shed returns how many it closed.
func (a *Assembler) Shed(now time.Time) (closed int) {
	a.setWaits()
	type openTask struct {
		*task
		heard time.Time
		bytes int
	}
	var open []openTask
	bytes := 0
	for _, t := range a.tasks {
		o, expects := openTask{task: t, heard: t.resumedAt}, false
		for tr := range t.members {
			o.bytes += tr.bytes
			expects = expects || t.expects(now, tr)
			if tr.lastArrival.After(o.heard) {
				o.heard = tr.lastArrival
			}
		}
		if expects {
			open, bytes = append(open, o), bytes+o.bytes
		}
	}
	over := func() bool {
		s := a.settings
		return s.MaxOpenTasks > 0 && len(open)-closed > s.MaxOpenTasks || s.MaxOpenBytes > 0 && bytes > s.MaxOpenBytes
	}
	if over() {
		slices.SortFunc(open, func(x, y openTask) int { return x.heard.Compare(y.heard) })
	}
	for ; over(); closed++ {
		t := open[closed]
		t.resumedAt, bytes = time.Time{}, bytes-t.bytes
		for tr := range t.members {
			tr.lastArrival = time.Time{}
		}
	}
	return closed
}
