package tracefile

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// collected is all that a Sink was given.
type collected struct {
	Batch
	problems []string
}

func newCollected() (*collected, Sink) {
	c := &collected{Batch: newBatch()}
	return c, Sink{
		Batch: func(b Batch) error {
			b.Traces.ResourceSpans().MoveAndAppendTo(c.Traces.ResourceSpans())
			b.Logs.ResourceLogs().MoveAndAppendTo(c.Logs.ResourceLogs())
			return nil
		},
		Problem: func(p *Problem) { c.problems = append(c.problems, p.Error()) },
	}
}

func readText(t testing.TB, text string) *collected {
	t.Helper()
	c, sink := newCollected()
	if err := Read(t.Context(), []string{"-"}, strings.NewReader(text), sink); err != nil {
		t.Fatal(err)
	}
	return c
}

func readPaths(t testing.TB, paths ...string) *collected {
	t.Helper()
	c, sink := newCollected()
	if err := Read(t.Context(), paths, nil, sink); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *collected) spans() (spans []ptrace.Span) {
	for _, resource := range c.Traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				spans = append(spans, span)
			}
		}
	}
	return spans
}

func (c *collected) names() string {
	var names []string
	for _, span := range c.spans() {
		names = append(names, span.Name())
	}
	return strings.Join(names, " ")
}

func (c *collected) json() string {
	return string(must((&ptrace.JSONMarshaler{}).MarshalTraces(c.Traces)))
}

// wantProblems checks that there is one problem for each prefix.
func (c *collected) wantProblems(t testing.TB, prefixes ...string) {
	t.Helper()
	ok := len(c.problems) == len(prefixes)
	for i := 0; ok && i < len(prefixes); i++ {
		ok = strings.HasPrefix(c.problems[i], prefixes[i])
	}
	if !ok {
		t.Errorf("problems %q, want %q", c.problems, prefixes)
	}
}

// request is one line of OTLP JSON with a span of that name.
func request(name string) string {
	return fmt.Sprintf(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"000102030405060708090a0b0c0d0e0f","spanId":"00000000000000ff","name":%q}]}]}]}`, name)
}

func protoRequest(name string) string {
	traces := must((&ptrace.JSONUnmarshaler{}).UnmarshalTraces([]byte(request(name))))
	return string(must((&ptrace.ProtoMarshaler{}).MarshalTraces(traces)))
}

func frame(message string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(len(message)))) + message
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(text)))
	w.Close()
	return out.String()
}

func writeFiles(t testing.TB, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
