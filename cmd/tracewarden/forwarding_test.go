package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"syscall"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/internal/spantest"
)

// traceBackend keeps the spans that it is sent over OTLP/HTTP.
type traceBackend struct {
	mu                  sync.Mutex
	originals, verdicts []ptrace.Span
}

func (b *traceBackend) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	traces := must(new(ptrace.ProtoUnmarshaler).UnmarshalTraces(must(io.ReadAll(must(gzip.NewReader(r.Body))))))
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, resource := range traces.ResourceSpans().All() {
		list := &b.originals
		if service, _ := resource.Resource().Attributes().Get("service.name"); service.Str() == "tracewarden" {
			list = &b.verdicts
		}
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				*list = append(*list, span)
			}
		}
	}
}

func TestTheForwardingExamplePutsOneVerdictInEachTrace(t *testing.T) {
	t.Parallel()
	backend := new(traceBackend)
	server := httptest.NewServer(backend)
	t.Cleanup(server.Close)
	c := newCollector(t, "", "")
	c.args = append(c.args, "--config", spantest.RepositoryPath("examples/collector/forward.yaml"))
	c.env = []string{"BACKEND_URL=" + server.URL}
	c.start()

	// The forbidden call is counted from a preview, within the grace period.
	runs := []*spantest.Builder{spantest.Capture("strands/forbidden"), spantest.Capture("vercel-ai-7/clean")}
	for _, run := range runs {
		c.send(run)
	}
	c.awaitTotal("violations_total", 1)
	c.stop(syscall.SIGTERM) // which closes the tasks, and drains the exporter's queue

	if want := runs[0].Traces.SpanCount() + runs[1].Traces.SpanCount(); len(backend.originals) != want || len(backend.verdicts) != len(runs) {
		t.Fatalf("the backend has %d of %d original spans, and %d of Tracewarden's", len(backend.originals), want, len(backend.verdicts))
	}
	names := map[string]string{}
	for _, span := range backend.originals {
		names[span.TraceID().String()+span.SpanID().String()] = span.Name()
	}
	var seen string
	for _, span := range backend.verdicts {
		verdict, _ := span.Attributes().Get("tracewarden.verdict")
		seen += fmt.Sprintf("%s is %s under %s\n", span.Name(), verdict.Str(), names[span.TraceID().String()+span.ParentSpanID().String()])
		for _, event := range span.Events().All() {
			if event.Name() != "gen_ai.evaluation.result" {
				t.Errorf("a verdict span has the event %s", event.Name())
			}
			fields := event.Attributes().AsRaw()
			seen += fmt.Sprintf("%s: %s\n", fields["gen_ai.evaluation.name"], fields["gen_ai.evaluation.score.label"])
		}
		for _, link := range span.Links().All() {
			seen += "link to " + names[link.TraceID().String()+link.SpanID().String()] + "\n"
		}
	}
	wantContains(t, seen, "tracewarden.verdict is fail under invoke_agent", "tracewarden.verdict is pass under invoke_agent",
		"no-deletes: fail", "link to execute_tool delete_")
}
