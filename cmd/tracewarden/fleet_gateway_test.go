package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/tracewarden/tracewarden/internal/chdb/chdbtest"
	"github.com/tracewarden/tracewarden/internal/spantest"
)

// No sender repeats what the gateway has acknowledged, so an answer ahead of delivery would lose spans here.
func TestFaultFleetBehindTheGateway(t *testing.T) {
	t.Parallel()
	if !*chaos {
		t.Skip("contrib's load-balancing exporter takes minutes to compile: run this with -chaos")
	}
	program, shipped := filepath.Join(t.TempDir(), "gateway"), spantest.RepositoryPath("deploy/collector/gateway.yaml")
	for _, command := range [][]string{
		{"go", "build", "-C", "testdata/gateway", "-tags", "gateway", "-o", program, "./cmd"},
		{program, "validate", "--config", shipped},
	} {
		if output, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%q: %v\n%s", command, err, output)
		}
	}
	dsn, f := dsnOf(chdbtest.Start(t)), fleet{}
	for range 2 {
		c := newReplica(t, "{}", dsn).start()
		c.args = append(c.args, "--otlp-grpc", c.grpc)
		f = append(f, c)
	}
	f.awaitEachOther()
	ports := chdbtest.FreePorts(t, 2)
	gateway := &collector{grpc: fmt.Sprint("127.0.0.1:", ports[0]), http: fmt.Sprint("http://127.0.0.1:", ports[1])}
	start := func() {
		gateway.process = launchProgram(t, program, []string{"GATEWAY_GRPC=" + gateway.grpc, fmt.Sprint("GATEWAY_HTTP=127.0.0.1:", ports[1])},
			"--config", shipped, "--config", fmt.Sprintf(`yaml:{service: {telemetry: {metrics: {level: none}}},
				exporters: {load_balancing: {resolver: {dns: {enabled: false}, static: {hostnames: [%q, %q]}}}}}`, f[0].grpc, f[1].grpc))
		eventually(t, func() string { return lacking(gateway.output(), "Everything is ready") })
	}
	start()
	l := startLoad(gateway)
	l.awaitSpans(1500)
	if split := f[0].query("SELECT count() FROM (SELECT 1 FROM contributions WHERE task = trace_ids[1] GROUP BY task HAVING uniqExact(collector) > 1)"); split != "0" {
		t.Errorf("%s traces reached both replicas", split)
	}
	for range 3 {
		gateway.stop(syscall.SIGKILL)
		start()
		l.aim(gateway)
		l.awaitSpans(1000)
	}
	f[1].stop(syscall.SIGKILL)
	f[1].start()
	l.awaitSpans(1000)
	l.end()
	f.awaitRest()
	f[0].wantRounds("load", l.rounds)
	f.wantNoFalseAlarm()
	for _, c := range f {
		if c.total("accepted_spans_total") == 0 {
			t.Error("a replica got no spans")
		}
	}
}
