package assembly

import (
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/tracewarden/tracewarden/internal/tally"
	"github.com/tracewarden/tracewarden/trajectory"
)

// Question asks the store for the earlier records of traces and tasks.
type Question struct {
	Traces []pcommon.TraceID
	Tasks  []trajectory.Key
	// Limits say when a trace is full. Of its other records only those that rename it are wanted.
	Limits trajectory.Limits
}

// History is the store's answer: the latest revision of each task asked about,
// and the records of the traces asked about and of those tasks' traces, unless
// the task is sealed.
type History struct {
	Heads   []Head
	Records []trajectory.Record
}

// Head is the latest stored revision of a task.
type Head struct {
	Key         trajectory.Key
	Revision    uint64
	Open        bool
	Traces      int
	RecordCount int
	Counted     tally.Tally
	// Cut says that it was over the limits, and Retry that a user wants it judged again.
	Cut, Retry bool
}

// Sealed reports whether no record can change the task.
func (h Head) Sealed() bool { return h.Cut && !h.Retry }

// maxQuestion keeps one answer small after an outage has piled up work.
const maxQuestion = 10_000

// Adopt takes up tasks that an earlier process left open, so that they close.
func (a *Assembler) Adopt(now time.Time, keys []trajectory.Key) {
	for _, key := range keys {
		a.task(now, key)
	}
}

// Retry has the store asked again about tasks that were set aside.
func (a *Assembler) Retry(now time.Time, keys []trajectory.Key) {
	for _, key := range keys {
		if t := a.task(now, key); t.inFlight == 0 {
			t.recalled = false
		}
	}
}

// Question lists what the store has not been asked yet. If there is anything,
// the caller must follow with Recall or GiveUp before it gets another.
func (a *Assembler) Question() (Question, bool) {
	q := Question{Limits: a.settings.Task}
	if a.asking {
		return q, false
	}
	for id, tr := range a.traces {
		if !tr.recalled && len(q.Traces) < maxQuestion {
			q.Traces = append(q.Traces, id)
		}
	}
	for key, t := range a.tasks {
		if !t.recalled && len(q.Tasks) < maxQuestion {
			q.Tasks = append(q.Tasks, key)
		}
	}
	a.asking = len(q.Traces)+len(q.Tasks) > 0
	return q, a.asking
}

// GiveUp notes that the last question got no answer. It will be asked again.
func (a *Assembler) GiveUp() { a.asking = false }

// Recall takes the store's answer to a question.
func (a *Assembler) Recall(now time.Time, q Question, history History) {
	a.asking = false
	stored := map[pcommon.TraceID]*trajectory.Trace{}
	for _, record := range history.Records {
		if stored[record.TraceID()] == nil {
			stored[record.TraceID()] = new(trajectory.Trace)
		}
		stored[record.TraceID()].Add(record)
		if tr := a.trace(record.TraceID()); !tr.recalled {
			tr.admit(record)
		}
	}
	for id, earlier := range stored {
		if tr := a.traces[id]; !tr.recalled {
			a.recallTrace(now, tr, earlier)
		}
	}
	for _, id := range q.Traces {
		a.traces[id].recalled = true
	}
	for _, key := range q.Tasks {
		a.tasks[key].recalled = true
	}
	for _, head := range history.Heads {
		t := a.task(now, head.Key)
		t.revision, t.sent = max(t.revision, head.Revision), shape{traces: head.Traces, records: head.RecordCount}
		if t.departed == nil || t.departed.id.String() != t.key.ID {
			t.cut, t.sealed = head.Cut, head.Sealed()
		}
		if head.Retry {
			t.sent.arriving = -1
		}
		t.counted.Raise(head.Counted)
		if head.Open {
			if t.resumedAt, t.sent.arriving = now, -1; t.parked != nil {
				t.resumedAt = t.parked.heard
			}
		}
	}
}

func (a *Assembler) recallTrace(now time.Time, tr *trace, earlier *trajectory.Trace) {
	tr.recalled = true
	tr.unsent = slices.DeleteFunc(tr.unsent, func(p pendingRecord) bool {
		resent := earlier.Has(p.Record)
		if resent {
			a.settle(p.entry)
		}
		return resent
	})
	if len(tr.unsent) == 0 {
		tr.lastArrival = time.Time{} // a resend reopens nothing
	}
	a.place(now, tr)
	if key, ok := earlier.Task(); ok && (tr.task == nil || tr.task.key != key) {
		tr.leave(a.task(now, key))
	}
}

// known reports whether the store has said all that it holds of the task.
func (t *task) known() bool {
	for _, tr := range t.members {
		if !tr.recalled {
			return false
		}
	}
	return t.recalled
}

// ready is known, also of the tasks that it has traded traces with. They are
// flushed together, so that nothing shows twice or not at all.
func (t *task) ready() bool {
	for _, tr := range t.members {
		if slices.ContainsFunc(tr.formerTasks, func(former *task) bool { return !former.known() }) {
			return false
		}
	}
	return t.known() && (t.departed == nil || t.departed.task == nil || t.departed.task.known())
}
