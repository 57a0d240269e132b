package assembly_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tracewarden/tracewarden/internal/assembly"
	"github.com/tracewarden/tracewarden/internal/revision/tally"
	"github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/trajectory"
)

func limited(limits trajectory.Limits) assembly.Settings {
	settings := usual
	settings.Task = limits
	return settings
}

// longRun is one trace of the task chat. Its root, which alone names it, is the first record.
func longRun(calls int, output string) []trajectory.Record {
	b := spantest.New()
	root := b.Agent("t", chat.ID, 0, 10*calls+10)
	for i := range calls {
		root.Tool(10*i+1, 10*i+2, fmt.Sprint("c", i), "lookup", `{}`, output)
	}
	return b.Records()
}

func TestOversizedTaskClosesAndIsStoredWhole(t *testing.T) {
	for _, rootLast := range []bool{false, true} {
		w, records := newWorld(t, limited(trajectory.Limits{Records: 10})), longRun(30, "done")
		if rootLast {
			records = append(records[1:], records[0])
		}
		for batch := range slices.Chunk(records, 4) {
			w.send(batch...)
			w.run(tick)
		}
		w.wantState(trajectory.StateClosed, trajectory.CloseReasonSizeLimit)
		w.settle()
		tasks := w.storedTasks()
		if task := tasks[chat]; len(tasks) != 1 || len(task.Steps) != 9 || !task.HasGap(trajectory.GapSizeLimit) || !w.hasStored(records, 0) || w.counters[tally.Closed] != 1 {
			t.Errorf("got %d tasks, %d steps, gaps %v, %d stored records and %d closes", len(tasks), len(task.Steps), task.Gaps, len(w.records), w.counters[tally.Closed])
		}
	}
}

func TestTaskThatArrivesWholeIsCutAsInCheck(t *testing.T) {
	records := longRun(30, strings.Repeat("x", 100<<10))
	for setting, limits := range map[string]trajectory.Limits{"max_task_records": {Records: 11}, "max_task_size_mib": {Bytes: 1 << 20}} {
		w := newWorld(t, limited(limits))
		backwards := slices.Clone(records)
		slices.Reverse(backwards)
		w.send(backwards...)
		w.settle()
		task := w.storedTasks()[chat]
		if len(task.Steps) != 10 || !strings.Contains(task.Gaps[0].Detail, setting) {
			t.Errorf("%s: got %d steps and the gaps %v", setting, len(task.Steps), task.Gaps)
		}
		if diff := cmp.Diff(limits.Assemble(records), []*trajectory.Task{task}); diff != "" {
			t.Errorf("%s (-check +stored):\n%.2000s", setting, diff)
		}
	}
}

func TestConstantSessionIDStaysWithinItsLimit(t *testing.T) {
	for _, pause := range []time.Duration{tick, time.Minute} {
		w := newWorld(t, limited(trajectory.Limits{Records: 10}))
		var all []trajectory.Record
		for number := range 100 {
			all = append(all, turn(number, "lookup")...)
			w.send(turn(number, "lookup")...)
			w.run(pause)
			if held := w.assembler.Held(); held > 30 {
				t.Fatalf("after %d traces, %d things are in memory", number, held)
			}
			if number == 50 {
				w.restart()
				w.flushed = nil
			}
		}
		w.settle()
		w.wantState(trajectory.StateClosed, trajectory.CloseReasonSizeLimit)
		if steps := len(w.storedTasks()[chat].Steps); steps != 5 || !w.hasStored(all, 0) {
			t.Errorf("got %d steps and %d stored records", steps, len(w.records))
		}
		for _, p := range w.flushed {
			if p.Task != nil {
				t.Fatal("the task was judged again after it was cut")
			}
		}
	}
}

func TestAgentThatActsOnlyAfterTheLimitIsJudged(t *testing.T) {
	w, b := newWorld(t, limited(trajectory.Limits{Records: 10})), spantest.New()
	for i := range 20 {
		b.Unsent("index").Child("embeddings", i, i+1, spantest.Attrs{"gen_ai.operation.name": "embeddings", "gen_ai.conversation.id": chat.ID})
	}
	w.send(b.Records()...)
	w.run(time.Second)
	w.send(turn(1, "lookup")...)
	w.settle()
	w.wantState(trajectory.StateClosed, trajectory.CloseReasonSizeLimit)
}

func TestNoHistoryLetsAnOversizedTaskPassForWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := trajectory.Limits{Records: rapid.IntRange(2, 8).Draw(t, "limit")}
		w, records := newWorld(t, limited(limits)), tangle(t)
		torment(t, w, records, "idle", "outage", "loss", "crash", "torn write", "stop")
		for _, want := range limits.Assemble(records) {
			got := w.storedTasks()[want.Key]
			if got == nil || !got.HasGap(trajectory.GapSizeLimit) && !cmp.Equal(want, got) {
				t.Fatalf("task %v is neither cut nor whole (-assembled +stored):\n%s", want.Key, cmp.Diff(want, got))
			}
		}
		if !w.hasStored(records, 0) {
			t.Fatalf("a record is not in the store")
		}
	})
}

func TestTheLongestSilentTasksCloseWhenTooManyAreOpen(t *testing.T) {
	run := func(i int) []trajectory.Record {
		b, name := spantest.New(), fmt.Sprint("task", i)
		b.Agent(name, name, 0, 9).Tool(1, 2, "c", "lookup", `{}`, strings.Repeat("x", 10_000)).With(spantest.Attrs{"gen_ai.conversation.id": name})
		return b.Records()
	}
	byCount, bySize := usual, usual
	byCount.MaxOpenTasks, bySize.MaxOpenBytes = 3, 35_000
	for _, settings := range []assembly.Settings{byCount, bySize} {
		w := newWorld(t, settings)
		var all []trajectory.Record
		for i := range 8 {
			all = append(all, run(i)...)
			w.send(run(i)[1])
			w.run(time.Second)
		}
		for key, task := range w.storedTasks() {
			if open := task.State == trajectory.StateOpen; open != (key.ID >= "task5") || !open && !task.HasGap(trajectory.GapUnfinishedTrace) {
				t.Errorf("%s is %s, with the gaps %v", key.ID, task.State, task.Gaps)
			}
		}
		if held := w.assembler.Held(); w.shed != 5 || held != 6 {
			t.Errorf("%d were closed early and %d things are in memory, want 5 and 6", w.shed, held)
		}
		w.send(all...)
		w.settle()
		w.wantStored(all)
	}
}

func TestClosingEarlyChangesNoTaskInTheEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := usual
		settings.MaxOpenTasks = 1
		w, records := newWorld(t, settings), tangle(t)
		torment(t, w, records, "idle", "outage", "loss", "crash", "torn write", "stop")
		w.wantStored(records)
	})
}

func TestTaskThatPanicsTheResolverBlocksNoOther(t *testing.T) {
	var faults []assembly.Fault
	settings, broken := usual, false
	settings.OnFault = func(f assembly.Fault) { faults = append(faults, f) }
	w := newWorld(t, settings)
	w.assembler.PanicOn(chat, &broken)
	w.send(turn(1, "delete_record")...)
	w.settle()

	broken = true
	other := spantest.New()
	other.Agent("other", "other", 0, 9).Tool(1, 2, "c", "lookup", `{}`, "done")
	w.send(append(turn(2, "lookup"), other.Records()...)...)
	w.settle()
	if len(faults) == 0 || faults[0].Parcel.Key != chat || len(faults[0].Parcel.TraceIDs) != 2 || !w.hasStored(turn(2, "lookup"), 0) {
		t.Fatalf("got the faults %+v, and %d stored records", faults, len(w.records))
	}
	// Its last good revision stands.
	w.wantStored(append(turn(1, "delete_record"), other.Records()...))
}

func TestLateGradeRevisesATaskAndLeavesItClosed(t *testing.T) {
	w, b := newWorld(t, usual), spantest.New()
	w.send(turn(1, "lookup")...)
	w.settle()
	b.Unsent("turn1").Log("gen_ai.evaluation.result", 5000, spantest.Attrs{"gen_ai.evaluation.name": "outcome", "gen_ai.evaluation.score.label": "pass"})
	w.send(b.Records()...)
	w.run(time.Second)
	w.wantState(trajectory.StateClosed, trajectory.CloseReasonRoot)
	if outcome := w.storedTasks()[chat].Outcome; outcome != trajectory.OutcomeSuccess {
		t.Errorf("the outcome is %s", outcome)
	}
}

func TestRefusedRecordsHoldUpNoOtherTask(t *testing.T) {
	settings := usual
	settings.Grace, settings.WorkBytes = 0, 1
	w := newWorld(t, settings)
	task := func(name string) {
		b := spantest.New()
		b.Agent(name, name, 0, 9).Tool(1, 2, "call", "lookup_order", `{}`, "done")
		w.send(b.Records()...)
	}
	task("refused")
	w.flush()
	w.lookUp()
	w.deliver()
	w.flush()
	refused := w.queue[0].Receipt
	w.queue = nil
	task("next")
	w.run(time.Second)
	if len(w.storedTasks()) != 0 || !w.assembler.Behind() {
		t.Fatal("the work in hand is not bounded")
	}
	w.assembler.Excuse([]uint64{refused})
	w.run(time.Second)
	if tasks := w.storedTasks(); len(tasks) != 1 || w.assembler.Behind() {
		t.Errorf("the store has %v", tasks)
	}
}

func TestTheAssemblerIsBehindWhileTooMuchIsHeldBack(t *testing.T) {
	settings := usual
	settings.HeldBytes = 1
	w, b := newWorld(t, settings), spantest.New()
	b.Agent("run", "task", 0, 9).Tool(1, 2, "call", "lookup_order", `{}`, "done")
	w.send(b.Records()...)
	w.run(2 * time.Second)
	if len(w.storedTasks()) != 0 || !w.assembler.Behind() {
		t.Fatal("a task in its grace period is stored, or does not count")
	}
	w.run(settings.Grace)
	if tasks := w.storedTasks(); len(tasks) != 1 || w.assembler.Behind() {
		t.Errorf("it is still behind, or the store has %v", tasks)
	}
}
