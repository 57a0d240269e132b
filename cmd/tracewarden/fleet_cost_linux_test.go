package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/internal/chdb/chdbtest"
)

var costRounds = flag.Int("fleet.rounds", 0, "measure what sharing a store costs, on so many rounds of the captures")
var costPause = flag.Duration("fleet.pause", 0, "wait so long after each request, to tell the cost of a second from that of a span")

// withoutGauges leaves out the reliability exporter. Each capture passes for an
// agent of its own, and the gauges of thousands would outweigh all else.
const withoutGauges = `
receivers: {otlp: {protocols: {grpc: {max_recv_msg_size_mib: 64}, http: {}}}}
connectors: {trajectory: {}}
processors: {redact: {}, policy: {}}
exporters: {verdicts: {}}
extensions: {store: {}, web: {}}
service:
  extensions: [web, store]
  pipelines:
    traces: {receivers: [otlp], processors: [redact], exporters: [trajectory]}
    traces/tasks: {receivers: [trajectory], processors: [policy], exporters: [verdicts]}`

// spentSeconds is the CPU time of this process's descendants: the collectors, and the engines.
func spentSeconds() (collectors, engines float64) {
	parents, stats := map[int]int{}, map[int]procfs.ProcStat{}
	for _, p := range must(procfs.AllProcs()) {
		if stat, err := p.Stat(); err == nil {
			parents[p.PID], stats[p.PID] = stat.PPID, stat
		}
	}
	for pid, parent := range parents {
		if parent != os.Getpid() && parents[parent] != os.Getpid() {
			continue
		}
		if args, _ := must(procfs.NewProc(pid)).CmdLine(); slices.Contains(args, "tracewarden-clickhouse") {
			engines += stats[pid].CPUTime()
		} else {
			collectors += stats[pid].CPUTime()
		}
	}
	return collectors, engines
}

// It must run alone, since it counts all child processes.
func TestFleetCost(t *testing.T) {
	if *costRounds == 0 {
		t.Skip("this is a measurement: run it with -fleet.rounds 100")
	}
	for _, way := range []struct {
		name             string
		collectors       int
		embedded, routed bool
	}{
		{"one on the embedded engine", 1, true, true},
		{"one on a server", 1, false, true},
		{"three, routed by trace", 3, false, true},
		{"three, each trace scattered", 3, false, false},
	} {
		t.Run(way.name, func(t *testing.T) {
			requests, spans := dealRounds(*costRounds, way.collectors, way.routed)
			dsn, f := "", fleet{}
			if !way.embedded {
				dsn = dsnOf(chdbtest.Start(t))
			}
			for range way.collectors {
				f = append(f, newCollector(t, withoutGauges, dsn).start())
			}
			f.awaitEachOther()
			const idle = 5 * time.Second
			collectors, engines := spentSeconds()
			time.Sleep(idle)
			idleCollectors, idleEngines := spentSeconds()
			t.Logf("idle: %.1f%% of a core in the collectors, %.1f%% in ClickHouse", 100*(idleCollectors-collectors)/idle.Seconds(), 100*(idleEngines-engines)/idle.Seconds())

			began := time.Now()
			for i, request := range requests {
				if err := exportTo(t.Context(), f[i%len(f)].grpc, request).Err(); err != nil {
					t.Fatal(err)
				}
				time.Sleep(*costPause)
			}
			ended := time.Now()
			for _, c := range f {
				c.awaitTotal("journal_size_bytes", 0)
				c.awaitTotal("open_tasks", 0)
				c.awaitTotal("unchecked_tasks", 0)
			}
			collectors, engines = spentSeconds()
			t.Logf("%d spans in %v: %.0f µs each in the collectors, %.0f µs in ClickHouse; all was checked %v after the last",
				spans, ended.Sub(began).Round(time.Second), 1e6*(collectors-idleCollectors)/float64(spans), 1e6*(engines-idleEngines)/float64(spans), time.Since(ended).Round(time.Second))
			f[0].awaitRows("SELECT count(), countIf(state = 'open') FROM tasks", fmt.Sprint(80**costRounds, "\t0"))
			if !way.embedded {
				t.Log("bytes on disk for each span:", f[0].query(fmt.Sprint("SELECT intDiv(sum(bytes_on_disk), ", spans, ") FROM system.parts WHERE active")))
			}
		})
	}
}

// dealRounds gives each collector its share of each round in one request, in turn.
func dealRounds(rounds, collectors int, routed bool) (requests [][]byte, spans int) {
	for round := range rounds {
		shares := make([][]ptrace.Traces, collectors)
		for _, single := range roundOf(fmt.Sprint("cost/", round)) {
			to := spans
			if spans++; routed {
				to = int(firstSpan(single).TraceID()[0])
			}
			shares[to%collectors] = append(shares[to%collectors], single)
		}
		for _, share := range shares {
			requests = append(requests, must(new(ptrace.ProtoMarshaler).MarshalTraces(joined(share))))
		}
	}
	return requests, spans
}
