package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/tracewarden/tracewarden/internal/sqlquery"
	"github.com/tracewarden/tracewarden/internal/termtext"
)

// Watcher shows what the store has on the agent's tasks, by the same SQL that anyone can run.
type Watcher struct {
	store sqlquery.Target
	agent *Agent
	out   io.Writer
	// ofThisDemo is a condition on task_id.
	ofThisDemo string
	shown      map[string]bool
}

// NewWatcher returns a watcher of an agent's tasks.
func NewWatcher(store sqlquery.Target, agent *Agent, out io.Writer) *Watcher {
	return &Watcher{store: store, agent: agent, out: out, ofThisDemo: "startsWith(task_id, '" + agent.prefix + "')", shown: map[string]bool{}}
}

// AwaitAll waits a while for every task that was played to be closed in the store.
func (w *Watcher) AwaitAll(ctx context.Context) error {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(250 * time.Millisecond) {
		var closed strings.Builder
		err := sqlquery.Run(ctx, w.store, "SELECT count() FROM tasks WHERE state = 'closed' AND "+w.ofThisDemo, "TSV", &closed, false)
		if err != nil || strings.TrimSpace(closed.String()) == strconv.Itoa(w.agent.played) {
			return err
		}
	}
	return nil
}

// ShowNewViolations prints those that it has not printed before.
func (w *Watcher) ShowNewViolations(ctx context.Context) error {
	var rows bytes.Buffer
	query := "SELECT violation_id AS id, version, task_id AS task, rule, severity, message FROM violations WHERE " +
		w.ofThisDemo + " AND started_at > now() - INTERVAL 5 MINUTE ORDER BY started_at"
	if err := sqlquery.Run(ctx, w.store, query, "JSONEachRow", &rows, false); err != nil {
		return err
	}
	for decoder := json.NewDecoder(&rows); decoder.More(); {
		var v struct{ ID, Version, Task, Rule, Severity, Message string }
		if err := decoder.Decode(&v); err != nil {
			return err
		}
		if !w.shown[v.ID] {
			w.shown[v.ID] = true
			fmt.Fprintln(w.out, termtext.Escape(fmt.Sprintf("VIOLATION  v%s  %s  %s (%s): %s", v.Version, v.Task, v.Rule, v.Severity, v.Message)))
		}
	}
	return nil
}

// ShowVersions prints the two versions side by side.
func (w *Watcher) ShowVersions(ctx context.Context) error {
	fmt.Fprintln(w.out)
	defer fmt.Fprintln(w.out)
	return sqlquery.Run(ctx, w.store, `
		SELECT version, count() AS tasks, countIf(verdict = 'fail') AS failed,
			round(100 * countIf(verdict = 'pass') / count()) AS clean_percent, round(avg(cost_usd), 4) AS mean_cost_usd
		FROM tasks WHERE state = 'closed' AND `+w.ofThisDemo+` GROUP BY version ORDER BY version`, "", w.out, true)
}
