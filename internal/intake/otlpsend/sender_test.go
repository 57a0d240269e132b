package otlpsend

import (
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/internal/spantest"
)

// backend answers with its statuses in turn, and then takes everything.
type backend struct {
	statuses []int

	mu      sync.Mutex
	taken   *spantest.Builder
	largest int
	token   string
}

func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	unzipped, err := gzip.NewReader(r.Body)
	if err != nil {
		return // the probe
	}
	if len(b.statuses) > 0 {
		w.WriteHeader(b.statuses[0])
		b.statuses = b.statuses[1:]
		return
	}
	body, _ := io.ReadAll(unzipped)
	traces, _ := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
	traces.ResourceSpans().MoveAndAppendTo(b.taken.Traces.ResourceSpans())
	b.largest, b.token = max(b.largest, len(body)), r.Header.Get("Authorization")
}

func (b *backend) receive(t *testing.T, traces ptrace.Traces, options Options) error {
	b.taken = spantest.New()
	server := httptest.NewServer(b)
	defer server.Close()
	options.Endpoint = server.URL
	sender, err := Dial(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	defer sender.Close(t.Context())
	return sender.SendTraces(t.Context(), traces)
}

func TestLargeBatchIsSplitAndArrivesWhole(t *testing.T) {
	sent := spantest.New()
	root := sent.Agent("t", "task", 0, 1000)
	for i := range 11 {
		root.Tool(10*i+1, 10*i+2, fmt.Sprint(i), "read", `{}`, strings.Repeat("x", 1<<20))
	}
	b := new(backend)
	if err := b.receive(t, sent.Traces, Options{Headers: map[string]string{"Authorization": "Bearer abc"}}); err != nil {
		t.Fatal(err)
	}
	if b.largest > maxRequestBytes || b.token != "Bearer abc" || b.taken.Traces.SpanCount() != 12 || !cmp.Equal(sent.Task(), b.taken.Task()) {
		t.Errorf("got %d spans, in requests of up to %d bytes, with the token %q", b.taken.Traces.SpanCount(), b.largest, b.token)
	}
}

func TestOnlyPushBackIsRetried(t *testing.T) {
	for _, c := range []struct {
		status   int
		retryFor time.Duration
		arrives  bool
	}{{503, time.Minute, true}, {503, 0, false}, {400, time.Minute, false}} {
		b := &backend{statuses: []int{c.status}}
		err := b.receive(t, spantest.Capture("strands/clean").Traces, Options{RetryFor: c.retryFor})
		if (err == nil) != c.arrives || (b.taken.Traces.SpanCount() > 0) != c.arrives {
			t.Errorf("%+v: got %v", c, err)
		}
		if err != nil && (!strings.Contains(err.Error(), fmt.Sprint("Code ", c.status)) || strings.Contains(err.Error(), "rpc error")) {
			t.Errorf("%+v: the error reads %q", c, err)
		}
	}
}

func TestDialSaysWhatIsWrong(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(new(backend))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	for want, options := range map[string]Options{
		"must be host:port": {Endpoint: "ftp" + strings.TrimPrefix(untrusted.URL, "https")},
		"unknown protocol":  {Endpoint: untrusted.URL, Protocol: "udp"},
		"SSL_CERT_FILE":     {Endpoint: untrusted.URL},
	} {
		if _, err := Dial(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
	stopped := httptest.NewServer(new(backend))
	stopped.Close()
	if _, err := Dial(t.Context(), Options{Endpoint: stopped.URL}); err == nil || !strings.Contains(err.Error(), "nothing listens at") {
		t.Errorf("got %v from a server that has stopped", err)
	}
}
