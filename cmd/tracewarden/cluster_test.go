package main

import (
	"syscall"
	"testing"

	"github.com/tracewarden/tracewarden/internal/chdb/chdbtest"
	"github.com/tracewarden/tracewarden/internal/spantest"
)

func TestServeAndCommandsOnACluster(t *testing.T) {
	t.Parallel()
	cluster := chdbtest.StartCluster(t)
	c := newCollector(t, quick, cluster.DSN())
	c.args = append(c.args, "--clickhouse-cluster", chdbtest.ClusterName)
	c.start()
	// ClickHouse's hash puts these on both shards.
	tasks := []string{"a", "b", "c", "d", "e", "f"}
	for _, id := range tasks {
		c.send(deletion(id))
	}
	c.awaitRows("SELECT uniqExact(_shard_num), countIf(state = 'closed') FROM revisions FINAL WHERE is_task", "2\t6")
	c.awaitTotal("journal_size_bytes", 0)

	// The first host of the DSN goes, and with it half of the history that the new turns need.
	cluster.Servers[0].Kill()
	for _, id := range tasks {
		turn := spantest.New()
		turn.Agent("again "+id, id, 200, 300).Tool(210, 220, "again", "lookup", `{}`, "done")
		c.send(turn)
	}
	c.awaitTotal("store_up", 0)
	if got := chdbtest.Exec(t, cluster.Servers[1].Access, "SELECT count() FROM tracewarden_local.revisions WHERE has(tools, 'lookup')"); got != "0" {
		t.Errorf("%s revisions were stored without their history", got)
	}
	c.stop(syscall.SIGKILL)
	c.start()
	cluster.Servers[0].Restart()
	c.awaitRows("SELECT tools, verdict, count() FROM tasks WHERE state = 'closed' GROUP BY ALL", "['delete_record','lookup']\tfail\t6")
	c.awaitTotal("journal_size_bytes", 0)
	c.stop(syscall.SIGTERM)

	// No command is told of the cluster.
	for _, command := range []struct {
		args []string
		want string
	}{
		{[]string{"report"}, "6 tasks"},
		{[]string{"rules", "backtest", "--rules", capturesPolicy}, "6 tasks"},
		{[]string{"purge", "--since", "1990-01-01", "--yes"}, "Deleted 6 tasks and 24 records"},
	} {
		stdout, stderr, _ := attempt("", append(command.args, c.store...)...)
		wantContains(t, stdout+stderr, command.want)
	}
	c.awaitRows("SELECT (SELECT count() FROM revisions), (SELECT count() FROM records)", "0\t0")

	wrong := launch(t, append(c.args, "--clickhouse-cluster", "other")...)
	if wrong.wait() == 0 {
		t.Error("a collector ran with another cluster's name")
	}
	wantContains(t, wrong.output(), `made for the cluster "agents", not "other"`)
}
