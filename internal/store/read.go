package store

import (
	"context"
	"errors"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/tracewarden/tracewarden/internal/assembly"
	"github.com/tracewarden/tracewarden/trajectory"
)

// History answers an assembler's question, in two queries however long it is.
// Ids travel as external tables, so they never become part of a statement.
func (db *DB) History(ctx context.Context, q assembly.Question) (assembly.History, error) {
	traces, err := ext.NewTable("wanted_traces", ext.Column("trace_id", "FixedString(16)"))
	for _, id := range q.Traces {
		err = errors.Join(err, traces.Append(string(id[:])))
	}
	if err != nil {
		return assembly.History{}, err
	}
	heads, err := db.heads(ctx, q.Tasks, func(traceID string) error { return traces.Append(rawID(traceID, 16)) })
	if err != nil || traces.Block().Rows() == 0 {
		return assembly.History{Heads: heads}, err
	}
	history := assembly.History{Heads: heads}
	var data string
	gathered := map[pcommon.TraceID]*gatheredTrace{}
	err = db.each(clickhouse.Context(ctx, clickhouse.WithExternalTable(traces)), "earlier records",
		"SELECT data FROM {db}.records WHERE trace_id IN wanted_traces", []any{&data}, func() error {
			record, err := trajectory.ParseRecord([]byte(data))
			if err != nil {
				return err
			}
			trace := gathered[record.TraceID()]
			if trace == nil {
				trace = new(gatheredTrace)
				gathered[record.TraceID()] = trace
			}
			if (!q.Limits.Exceeded(trace.Len(), trace.bytes) || trace.Renames(record)) && trace.Add(record) {
				trace.bytes += len(data)
				history.Records = append(history.Records, record)
			}
			return nil
		})
	return history, err
}

type gatheredTrace struct {
	trajectory.Trace
	bytes int
}

// headsQuery puts first each task's latest revision, or the setback that stands in its place.
const headsQuery = `SELECT namespace, task_id, revision, open, trace_ids, record_count, counted, cut, retry FROM (
	SELECT namespace, task_id, revision, stored_at, false AS setback, toBool(state = 'open') AS open, trace_ids, record_count, counted,
		toBool(close_reason = 'size_limit') AS cut, false AS retry
	FROM {db}.revisions FINAL WHERE task_id IN wanted_tasks
	UNION ALL
	SELECT namespace, task_id, revision, stored_at, true, false, trace_ids, record_count, counted, cut, retry_requested
	FROM {db}.setbacks FINAL WHERE task_id IN wanted_tasks
) ORDER BY revision DESC, stored_at DESC, setback DESC`

func (db *DB) heads(ctx context.Context, keys []trajectory.Key, wantTrace func(traceID string) error) ([]assembly.Head, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	tasks, err := ext.NewTable("wanted_tasks", ext.Column("task_id", "String"))
	wanted := map[trajectory.Key]bool{}
	for _, key := range keys {
		wanted[key] = true
		err = errors.Join(err, tasks.Append(key.ID))
	}
	if err != nil {
		return nil, err
	}
	var heads []assembly.Head
	var head assembly.Head
	var traceIDs []string
	var recordCount uint32
	var counted map[string]uint32
	err = db.each(clickhouse.Context(ctx, clickhouse.WithExternalTable(tasks)), "earlier revisions", headsQuery,
		[]any{&head.Key.Namespace, &head.Key.ID, &head.Revision, &head.Open, &traceIDs, &recordCount, &counted, &head.Cut, &head.Retry},
		func() (err error) {
			if !wanted[head.Key] {
				return nil // an earlier row, or the same id in another namespace
			}
			delete(wanted, head.Key)
			head.Traces, head.RecordCount, head.Counted = len(traceIDs), int(recordCount), counted
			heads, counted = append(heads, head), nil
			if head.Sealed() {
				return nil
			}
			for _, id := range traceIDs {
				err = errors.Join(err, wantTrace(id))
			}
			return err
		})
	return heads, err
}

// OpenTasks lists the tasks whose latest revision is open.
func (db *DB) OpenTasks(ctx context.Context) ([]trajectory.Key, error) {
	var keys []trajectory.Key
	var key trajectory.Key
	err := db.each(ctx, "open tasks", "SELECT namespace, task_id FROM {db}.tasks WHERE state = 'open'",
		[]any{&key.Namespace, &key.ID}, func() error {
			keys = append(keys, key)
			return nil
		})
	return keys, err
}

// RuleSeries identifies one agent's violations of one rule.
type RuleSeries struct {
	Namespace, Agent, Rule, Severity string
}

// LastViolations says when the latest violation that still stands was first seen.
func (db *DB) LastViolations(ctx context.Context) (map[RuleSeries]time.Time, error) {
	last := map[RuleSeries]time.Time{}
	var series RuleSeries
	var seenAt time.Time
	err := db.each(ctx, "the last violations",
		`SELECT namespace, agent, rule, severity, toDateTime64(max(first_seen), 3, 'UTC')
		FROM {db}.violations
		JOIN (SELECT violation_id, min(seen_at) AS first_seen FROM {db}.sightings GROUP BY violation_id) AS seen USING violation_id
		GROUP BY namespace, agent, rule, severity`,
		[]any{&series.Namespace, &series.Agent, &series.Rule, &series.Severity, &seenAt}, func() error {
			last[series] = seenAt
			return nil
		})
	return last, err
}
