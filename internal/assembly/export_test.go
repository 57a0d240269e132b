package assembly

import "github.com/tracewarden/tracewarden/trajectory"

// PanicOn makes the resolver panic on a task, for as long as broken is true.
func (a *Assembler) PanicOn(bad trajectory.Key, broken *bool) {
	a.resolveTask = func(l trajectory.Limits, key trajectory.Key, traces []*trajectory.Trace, arriving func(*trajectory.Trace) bool) *trajectory.Task {
		if key == bad && *broken {
			panic("broken")
		}
		return l.Resolve(key, traces, arriving)
	}
}

// Held counts all that the assembler keeps in memory.
func (a *Assembler) Held() int {
	return len(a.traces) + len(a.tasks) + len(a.deliveries) + len(a.changed) + len(a.parked)
}
