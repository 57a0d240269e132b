package main

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tracewarden/tracewarden/internal/chdb/chdbtest"
	"github.com/tracewarden/tracewarden/internal/spantest"
)

func (c *collector) awaitReadiness(ready bool, says string) {
	c.t.Helper()
	eventually(c.t, func() string {
		status, body := c.get("/readyz")
		if healthy, _ := c.get("/healthz"); ready != (status == http.StatusOK) || healthy != http.StatusOK {
			return fmt.Sprintf("/readyz answers %d %s, and /healthz %d", status, body, healthy)
		}
		return lacking(body, says)
	})
}

func TestFaultStoreAway(t *testing.T) {
	t.Parallel()
	c, network, _ := linkedCollector(t, brisk, linkDown)
	l := startLoad(c)
	l.awaitSpans(300)
	network.set(linkUp)
	c.awaitTotal("store_up", 1)
	for _, state := range []linkState{linkDown, linkSilent} {
		l.awaitSpans(300)
		network.set(state)
		time.Sleep(scaled(time.Second, 90*time.Second))
		l.awaitSpans(100)
	}
	network.set(linkUp)
	back := time.Now()
	c.awaitTotal("store_up", 1)
	t.Logf("the store took writes again after %s", time.Since(back).Round(100*time.Millisecond))
	l.finish(c)
}

func TestFaultStoreSlowAndJournalFull(t *testing.T) {
	t.Parallel()
	c, network, _ := linkedCollector(t, strings.Replace(brisk, "}}", ", journal: {max_size_mib: 1}}}", 1), linkUp)
	l := startLoad(c)
	network.set(linkSlow)
	time.Sleep(scaled(2*time.Second, time.Minute))
	l.awaitSpans(100)

	network.set(linkDown)
	await(t, "requests were pushed back", &l.pushedBack, 20)
	c.awaitReadiness(false, "the journal is full")
	m := c.metrics()
	if size, refused := m.by("journal_size_bytes")[""], m.by("refused_spans_total")[""]; size > 1.2*(1<<20) || refused == 0 || len(m.by("refused_requests_total")) > 0 {
		t.Errorf("the journal holds %v bytes, and %v spans were refused", size, refused)
	}
	network.set(linkUp)
	l.finish(c)
	c.awaitReadiness(true, "ready")
}

func TestFaultInsertReplyLost(t *testing.T) {
	t.Parallel()
	c, network, server := linkedCollector(t, brisk, linkLosesRecordReplies)
	l := startLoad(c)
	await(t, "replies were lost", &network.lostReplies, 2)
	if got := chdbtest.Exec(t, server, "SELECT count() > 0 FROM tracewarden.records"); got != "1" {
		t.Error("the insert did not reach the server")
	}
	for round := range scaled(1, 5) {
		for _, state := range []linkState{linkLosesRevisionReplies, linkLosesRecordReplies} {
			network.set(linkUp)
			c.awaitTotal("store_up", 1)
			network.set(state)
			await(t, "replies were lost", &network.lostReplies, 1)
			if round%2 == 0 { // it never learns what became of that insert
				c.stop(syscall.SIGKILL)
				l.aim(c.start())
			}
		}
	}
	if *chaos { // the second follows the first one's timeout
		network.set(linkHangsOnRecordReplies)
		await(t, "replies were lost", &network.lostReplies, 2)
	}
	network.set(linkUp)
	l.finish(c)
}

func TestFaultStoreRefusesATask(t *testing.T) {
	t.Parallel()
	c, _, server := linkedCollector(t, brisk, linkUp)
	c.awaitTotal("store_up", 1)
	const refused = "refused/0/langgraph-openinference/approved"
	chdbtest.Exec(t, server, "ALTER TABLE tracewarden.revisions ADD CONSTRAINT picky CHECK namespace != '"+refused+"'")
	retry := append([]string{"retry", "--all"}, c.store...)
	wantContains(t, succeed(t, retry...), "No task is set aside")

	c.postTraces(joined(roundOf("refused/0")), protobufType, false)
	c.awaitRest()
	c.awaitRows("SELECT count() FROM tasks", fmt.Sprint(len(spantest.CaptureNames())-1))
	const listed = "SELECT namespace, stage, error LIKE '%picky%', length(trace_ids), retry_requested FROM set_aside_tasks"
	c.awaitRows(listed, refused+"\tstore\t1\t2\tfalse")
	c.awaitTotal("set_aside_tasks", 1)
	if got := c.metrics().by("setbacks_total", "stage"); len(got) != 1 || got["store"] == 0 {
		t.Errorf("the setbacks counted are %v", got)
	}
	_, stderr, _ := attempt("", append([]string{"retry", "another"}, c.store...)...)
	wantContains(t, stderr, `task "another" is not set aside`)

	// It is refused again, and then a new process stores it.
	wantContains(t, succeed(t, retry...), "will retry 1 task")
	c.awaitRows(listed, refused+"\tstore\t1\t2\tfalse")
	c.stop(syscall.SIGKILL)
	chdbtest.Exec(t, server, "ALTER TABLE tracewarden.revisions DROP CONSTRAINT picky")
	succeed(t, append([]string{"retry", c.query("SELECT task_id FROM set_aside_tasks")}, c.store...)...)
	c.start().awaitRows(listed)
	c.wantRounds("refused", 1)
	c.wantTotals(map[string]float64{"tasks_total": 0, "tool_calls_total": 0})
}

func TestFaultResendToAnotherCollector(t *testing.T) {
	t.Parallel()
	first, network, server := linkedCollector(t, brisk, linkUp)
	second := newCollector(t, brisk, network.dsn("clickhouse", server.Writer)).start()
	atOnce, later := joined(roundOf("resent/0")), joined(roundOf("resent/1"))
	first.postTraces(atOnce, protobufType, false)
	second.postTraces(atOnce, protobufType, false)
	first.postTraces(later, protobufType, false)
	first.awaitRest()
	second.awaitRest()
	second.awaitTotal("open_tasks", 0)

	counted := map[string]float64{"tasks_total": second.total("tasks_total"), "violations_total": second.total("violations_total")}
	second.postTraces(later, protobufType, false)
	second.wantRounds("resent", 2)
	second.wantTotals(counted)
}
