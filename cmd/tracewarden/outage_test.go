package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/grpc/codes"

	"github.com/tracewarden/tracewarden/internal/chdb"
	"github.com/tracewarden/tracewarden/internal/chdb/chdbtest"
	"github.com/tracewarden/tracewarden/internal/spantest"
)

type linkState int

const (
	linkDown   linkState = iota // connections are dropped
	linkSilent                  // they are taken, and never answered
	linkUp
)

// link is the network between a collector and its server. It starts down.
type link struct {
	address string
	mu      sync.Mutex
	state   linkState
	open    []net.Conn
}

func newLink(t *testing.T, server string, secure bool) *link {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	if secure {
		certified := httptest.NewTLSServer(nil) // only for its certificate
		certified.Close()
		listener = tls.NewListener(listener, certified.TLS)
	}
	l := &link{address: listener.Addr().String()}
	t.Cleanup(func() {
		_ = listener.Close()
		l.set(linkDown)
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			l.connect(client, server)
		}
	}()
	return l
}

func (l *link) connect(client net.Conn, server string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = append(l.open, client)
	if l.state == linkSilent {
		return
	}
	if l.state == linkUp {
		if upstream, err := net.Dial("tcp", server); err == nil {
			go relay(client, upstream)
			go relay(upstream, client)
			return
		}
	}
	_ = client.Close()
}

func relay(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}

// set also cuts the connections that there are.
func (l *link) set(state linkState) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.open {
		_ = conn.Close()
	}
	l.state, l.open = state, nil
}

func (l *link) dsn(scheme string, login chdb.Login) string {
	return fmt.Sprintf("%s://%s:%s@%s", scheme, login.User, login.Password, l.address)
}

func TestServerThatIsAwayAtFirst(t *testing.T) {
	t.Parallel()
	for name, way := range map[string]struct{ scheme, parameters string }{
		"native": {"clickhouse", ""}, "native over TLS": {"clickhouse", "?secure=true&skip_verify=true"}, "HTTP": {"http", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := chdbtest.Start(t)
			network := newLink(t, map[string]string{"clickhouse": server.TCPAddr, "http": server.HTTPAddr}[way.scheme], way.parameters != "")
			c := newCollector(t, quick, network.dsn(way.scheme, server.Writer)+way.parameters).start()
			c.send(deletion("finished"))
			c.awaitTotal("violations_total", 1)
			c.reportEarly("live")
			if status, body := c.get("/readyz"); status != http.StatusOK {
				t.Errorf("/readyz answers %d %s, though the journal has room", status, body)
			}
			c.wantTotals(map[string]float64{"store_up": 0, "tasks_total": 0})

			network.set(linkUp)
			c.awaitRows("SELECT state, verdict FROM tasks ORDER BY ALL", "closed\tfail", "open\tfail")
			c.awaitTotal("journal_size_bytes", 0)
			c.wantTotals(map[string]float64{"store_up": 1, "tasks_total": 1, "violations_total": 2})

			// A new turn is joined to its task's history, over either protocol.
			turn := spantest.New()
			turn.Agent("again", "finished", 200, 300).Tool(210, 220, "again", "drop_table", `{}`, "done")
			c.send(turn)
			c.awaitRows("SELECT tools FROM tasks WHERE task_id = 'finished'", "['delete_record','drop_table']")

			c.stop(syscall.SIGTERM)
			wantContains(t, c.output(), "Verdicts go to "+way.scheme+"://", "Cannot write to ClickHouse", "taking writes again")
			if strings.Contains(c.output(), server.Writer.Password) {
				t.Error("the password was printed")
			}
		})
	}
}

func TestSilentServerHoldsUpNeitherAlertsNorShutdown(t *testing.T) {
	t.Parallel()
	server := chdbtest.Start(t)
	network := newLink(t, server.TCPAddr, false)
	network.set(linkSilent)
	// The driver would wait for an answer for longer than the test does.
	c := newCollector(t, quick, network.dsn("clickhouse", server.Writer)+"?dial_timeout=1h").start()
	c.reportEarly("live")
	c.stop(syscall.SIGTERM)
	network.set(linkUp)
	c.start().awaitRows("SELECT rule FROM violations", "no-deletes")
}

func TestFullJournalPushesBackAndRecovers(t *testing.T) {
	t.Parallel()
	server := chdbtest.Start(t)
	network := newLink(t, server.TCPAddr, false)
	c := newCollector(t, "connectors: {trajectory: {grace_period: 0s, journal: {max_size_mib: 1}}}", network.dsn("clickhouse", server.Writer)).start()
	bulky := func(i int) []byte {
		b, task := spantest.New(), fmt.Sprint("task", i)
		b.Agent(task, task, 0, 9).Tool(1, 2, "call", "lookup", `{}`, strings.Repeat("x", 20_000))
		return must(new(ptrace.ProtoMarshaler).MarshalTraces(b.Traces))
	}
	taken := 0
	for ; ; taken++ {
		status, answer := c.do(request{contentType: protobufType, body: bulky(taken)})
		if status == http.StatusServiceUnavailable {
			wantContains(t, answer, "the journal is full")
			break
		}
		if status != http.StatusOK || taken > 1000 {
			t.Fatalf("request %d got %d: %s", taken, status, answer)
		}
	}
	if got := c.export(bulky(taken)); got.Code() != codes.Unavailable {
		t.Errorf("gRPC answers %v, want Unavailable", got)
	}
	ready, _ := c.get("/readyz")
	healthy, _ := c.get("/healthz")
	if ready != http.StatusServiceUnavailable || healthy != http.StatusOK {
		t.Errorf("/readyz answers %d and /healthz %d, want 503 and 200", ready, healthy)
	}
	c.wantTotals(map[string]float64{"accepted_spans_total": float64(2 * taken), "refused_spans_total": 4, "refused_requests_total": 0})

	network.set(linkUp)
	eventually(t, func() string { _, body := c.get("/readyz"); return lacking(body, "ready") })
	if got := c.export(bulky(taken)); got != nil {
		t.Errorf("gRPC still answers %v", got)
	}
	c.awaitRows("SELECT count() FROM tasks", fmt.Sprint(taken+1))
}
