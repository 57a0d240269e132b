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
		t.Skip("this is a measurement: run it with -fleet.rounds 40")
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
			dsn, f := "", fleet{}
			if !way.embedded {
				dsn = dsnOf(chdbtest.Start(t))
			}
			for range way.collectors {
				f = append(f, newCollector(t, "", dsn).start())
			}
			f.awaitEachOther()
			const idle = 5 * time.Second
			collectors, engines := spentSeconds()
			time.Sleep(idle)
			idleCollectors, idleEngines := spentSeconds()
			t.Logf("idle: %.1f%% of a core in the collectors, %.1f%% in ClickHouse", 100*(idleCollectors-collectors)/idle.Seconds(), 100*(idleEngines-engines)/idle.Seconds())

			spans := f.sendRounds(*costRounds, way.routed)
			ended := time.Now()
			for _, c := range f {
				c.awaitTotal("journal_size_bytes", 0)
				c.awaitTotal("open_tasks", 0)
				c.awaitTotal("unchecked_tasks", 0)
			}
			collectors, engines = spentSeconds()
			t.Logf("%d spans: %.0f µs each in the collectors, %.0f µs in ClickHouse; all was checked %v after the last",
				spans, 1e6*(collectors-idleCollectors)/float64(spans), 1e6*(engines-idleEngines)/float64(spans), time.Since(ended).Round(time.Second))
			f[0].awaitRows("SELECT count(), countIf(state = 'open') FROM tasks", fmt.Sprint(80**costRounds, "\t0"))
			if !way.embedded {
				t.Log("bytes on disk for each span:", f[0].query(fmt.Sprint("SELECT intDiv(sum(bytes_on_disk), ", spans, ") FROM system.parts WHERE active")))
			}
		})
	}
}

// sendRounds sends each collector its share of each round in one request.
func (f fleet) sendRounds(rounds int, routed bool) (spans int) {
	for round := range rounds {
		shares := make([][]ptrace.Traces, len(f))
		for _, single := range roundOf(fmt.Sprint("cost/", round)) {
			to := spans
			if spans++; routed {
				to = int(firstSpan(single).TraceID()[0])
			}
			shares[to%len(f)] = append(shares[to%len(f)], single)
		}
		for i, c := range f {
			c.postTraces(joined(shares[i]), protobufType, false)
		}
	}
	return spans
}
