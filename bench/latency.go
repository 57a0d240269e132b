package main

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/internal/spantest"
)

const (
	probes        = 300
	probeInterval = 200 * time.Millisecond
)

// latency sends forbidden calls whose runs have not ended, among traffic at half of the peak rate.
func (b *bench) latency() {
	rate := b.fullLoad().perSecond() / 2
	c := b.startTracewarden(b.policy, scratchFolder())
	var done atomic.Bool
	var working sync.WaitGroup
	working.Go(func() {
		send(c.otlp, newTraffic(b.templates, 2).requests(func(int) bool { return !done.Load() }), rate)
	})
	time.Sleep(10 * time.Second) // past the grace period, so that tasks are closing too

	acknowledged := make([]time.Time, probes)
	working.Go(func() {
		s := dial(c.otlp)
		defer s.Close()
		for i := range probes {
			probe := spantest.New()
			probe.Unsent(fmt.Sprint("probe", i)).Tool(1, 2, "call", "bash", `{"command":"ls"}`, "ok")
			s.export(encode(probe.Traces))
			acknowledged[i] = time.Now()
			time.Sleep(probeInterval)
		}
	})
	// Only the probes break this rule, so the counter's nth rise is taken for the nth probe.
	var seen []time.Time
	c.await("the probes", 100*time.Millisecond, func() bool {
		for count := int(c.metric("violations_total", `rule="no-shell"`)); len(seen) < count; {
			seen = append(seen, time.Now())
		}
		return len(seen) >= probes
	})
	done.Store(true)
	working.Wait()

	delays := make([]time.Duration, probes)
	for i := range delays {
		delays[i] = seen[i].Sub(acknowledged[i]).Round(time.Millisecond)
	}
	slices.Sort(delays)
	p99 := delays[probes*99/100-1]
	result(fmt.Sprintf("From acknowledgement to /metrics, at %.0f spans a second", rate), "p99 under 2 s", p99 < 2*time.Second,
		"median %v, p99 %v", delays[probes/2], p99)
}

func encode(traces ptrace.Traces) []byte {
	return must(new(ptrace.ProtoMarshaler).MarshalTraces(traces))
}
