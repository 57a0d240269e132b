package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/tracewarden/tracewarden/internal/assembly"
	"github.com/tracewarden/tracewarden/trajectory"
)

// History answers an assembler's question, in two queries however long it is, or
// four if it is shared. Ids travel as external tables, so they never become part of a statement.
func (db *DB) History(ctx context.Context, q assembly.Question) (history assembly.History, err error) {
	if history.Heads, err = db.heads(ctx, q.Tasks); err != nil {
		return history, err
	}
	if q.Shared {
		if history.Contributions, err = db.contributions(ctx, slices.Concat(q.Tasks, q.Aliases)); err != nil {
			return history, err
		}
	}
	wanted, err := db.changedTraces(ctx, q.Known)
	if err != nil {
		return history, err
	}
	wanted = append(wanted, q.Traces...)
	for _, text := range q.TracesNamedBy(history) {
		id := pcommon.TraceID([]byte(rawID(text, 16)))
		if _, known := q.Known[id]; !known {
			wanted = append(wanted, id)
		}
	}
	traces, err := traceTable(wanted)
	if err != nil || len(wanted) == 0 {
		return history, err
	}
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

// traceTable is the external table wanted_traces.
func traceTable(ids []pcommon.TraceID) (*ext.Table, error) {
	traces, err := ext.NewTable("wanted_traces", ext.Column("trace_id", "FixedString(16)"))
	for _, id := range ids {
		err = errors.Join(err, traces.Append(string(id[:])))
	}
	return traces, err
}

// changedTraces finds those of which the store has another number of records. It reads only their keys.
func (db *DB) changedTraces(ctx context.Context, known map[pcommon.TraceID]int) (changed []pcommon.TraceID, err error) {
	if len(known) == 0 {
		return nil, nil
	}
	traces, err := traceTable(slices.Collect(maps.Keys(known)))
	if err != nil {
		return nil, err
	}
	var raw string
	var count uint64
	err = db.each(clickhouse.Context(ctx, clickhouse.WithExternalTable(traces)), "the sizes of traces",
		"SELECT trace_id, uniqExact(digest) FROM {db}.records WHERE trace_id IN wanted_traces GROUP BY trace_id", []any{&raw, &count}, func() error {
			if id := pcommon.TraceID([]byte(raw)); known[id] != int(count) {
				changed = append(changed, id)
			}
			return nil
		})
	return changed, err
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

func (db *DB) heads(ctx context.Context, keys []trajectory.Key) ([]assembly.Head, error) {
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
	var recordCount uint32
	var counted map[string]uint32
	err = db.each(clickhouse.Context(ctx, clickhouse.WithExternalTable(tasks)), "earlier revisions", headsQuery,
		[]any{&head.Key.Namespace, &head.Key.ID, &head.Revision, &head.Open, &head.TraceIDs, &recordCount, &counted, &head.Cut, &head.Retry},
		func() error {
			if !wanted[head.Key] {
				return nil // an earlier row, or the same id in another namespace
			}
			delete(wanted, head.Key)
			head.RecordCount, head.Counted = int(recordCount), counted
			heads, head, counted = append(heads, head), assembly.Head{}, nil
			return nil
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
