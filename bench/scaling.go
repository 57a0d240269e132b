package main

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	st "github.com/tracewarden/tracewarden/internal/spantest"
)

// shape is a task that can be made in any size.
type shape struct {
	name         string
	small, large int
	build        func(size int) []ptrace.Traces
	// pause is the time between its requests, live.
	pause time.Duration
}

var shapes = []shape{
	{"steps", 5_000, 50_000, longRun, 100 * time.Millisecond},
	{"turns", 100, 1_000, longConversation, 50 * time.Millisecond},
}

// exchange adds a model call that asks for a lookup, and the lookup.
func exchange(run st.Span, n int, before ...st.Message) (call, result st.Message) {
	id, args := fmt.Sprint("call_", n), fmt.Sprintf(`{"order_id":"A-%d"}`, 100_000+n)
	output := fmt.Sprintf(`{"order_id":"A-%d","status":"delivered","total":%d}`, 100_000+n, n%900)
	call = st.Asks(id, "lookup_order", args)
	run.Chat(100*n+1, 100*n+20, append(before, call)...)
	run.Tool(100*n+21, 100*n+40, id, "lookup_order", args, output)
	return call, st.Result(id, output)
}

// cut takes what has been built so far as one request.
func cut(b *st.Builder) ptrace.Traces {
	traces := b.Traces
	b.Traces = ptrace.NewTraces()
	return traces
}

func longRun(steps int) (requests []ptrace.Traces) {
	b := st.New()
	run, prompt := b.Unsent("run"), []st.Message{st.User("Check every order.")}
	for n := range steps / 2 {
		call, result := exchange(run, n, prompt...)
		if prompt = []st.Message{call, result}; 2*(n+1)%500 == 0 {
			requests = append(requests, cut(b))
		}
	}
	b.Agent("run", "long", 0, 100*steps)
	return append(requests, cut(b))
}

func longConversation(turns int) (requests []ptrace.Traces) {
	b := st.New()
	for n := range turns {
		run := b.Agent(fmt.Sprint("turn", n), "long", 100*n, 100*n+90)
		question := st.User(fmt.Sprintf("Where is order A-%d?", 100_000+n))
		call, result := exchange(run, n, question)
		run.Chat(100*n+41, 100*n+80, question, call, result, st.Says(fmt.Sprintf("I checked, and order A-%d was delivered.", 100_000+n)))
		requests = append(requests, cut(b))
	}
	return requests
}

// scaling compares CPU time, since a live task's wall time is mostly its agent's.
func (b *bench) scaling() {
	for _, s := range shapes {
		for _, way := range []struct {
			name string
			cost func(shape, []ptrace.Traces) float64
		}{{"in check", b.costInCheck}, {"live", b.costLive}} {
			small, large := way.cost(s, s.build(s.small)), way.cost(s, s.build(s.large))
			result(fmt.Sprintf("%d %s against %d, %s", s.large, s.name, s.small, way.name), "under 15×", large < 15*small,
				"%.1f× (%.2f s of CPU against %.2f)", large/small, large, small)
		}
	}
}

func (b *bench) costInCheck(_ shape, requests []ptrace.Traces) float64 {
	defer cleanUp()
	var lines []byte
	for _, traces := range requests {
		lines = append(append(lines, must(new(ptrace.JSONMarshaler).MarshalTraces(traces))...), '\n')
	}
	file := filepath.Join(scratchFolder(), "long.otlp.jsonl")
	check(os.WriteFile(file, lines, 0o600))
	took, _ := b.runCheck(file)
	return took.Seconds()
}

func (b *bench) costLive(s shape, requests []ptrace.Traces) float64 {
	defer cleanUp()
	c := b.startTracewarden(b.policy, scratchFolder())
	before := c.cpu()
	all := send(c.otlp, paced(requests, s.pause), 0)
	c.awaitTasks(1)
	c.await("the last revision", time.Second, func() bool {
		return c.count("SELECT sum(record_count) FROM tracewarden.revisions FINAL WHERE state = 'closed'") == all.spans
	})
	return c.cpu().since(before).total()
}

func paced(requests []ptrace.Traces, pause time.Duration) iter.Seq[request] {
	return func(yield func(request) bool) {
		for _, traces := range requests {
			if time.Sleep(pause); !yield(request{encode(traces), traces.SpanCount()}) {
				return
			}
		}
	}
}
