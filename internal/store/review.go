package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

// ReviewReason is why a verdict is in the review queue.
type ReviewReason string

// The parts of the review queue.
const (
	// ReviewSample holds passes and failures alike, so that rates can be estimated from it.
	ReviewSample  ReviewReason = "sample"
	ReviewUnknown ReviewReason = "unknown"
	// ReviewDisagreement holds a judge's passes on tasks that the other rules failed, and the reverse.
	ReviewDisagreement ReviewReason = "disagreement"
)

var reviewConditions = map[ReviewReason]string{
	ReviewSample:  "result IN ('pass', 'fail')",
	ReviewUnknown: "result = 'unknown'",
	ReviewDisagreement: `(namespace, task_id, rule) IN (SELECT namespace, task_id, rule FROM {db}.judge_results
		WHERE ` + judgedTasks + ` AND (result, rules_verdict) IN (('pass', 'fail'), ('fail', 'pass')))`,
}

// ReviewFilter picks from the queue. An empty Agent or Rule means any.
type ReviewFilter struct {
	Reason ReviewReason
	// Reviewer's own labelled verdicts are left out.
	Reviewer    string
	Agent, Rule string
	// Limit defaults to 50.
	Limit int
}

// ReviewItem is a verdict that a reviewer can label.
type ReviewItem struct {
	Task                    trajectory.Key
	Agent, Version          string
	StartedAt               time.Time
	Rule, RuleVersion, Kind string
	Result                  rules.Result
	Reason                  string
}

const reviewItems = `SELECT namespace, task_id, agent, version, started_at, rule, rule_version, kind, result, reason FROM {db}.verdicts `

func (i *ReviewItem) fields() []any {
	return []any{
		&i.Task.Namespace, &i.Task.ID, &i.Agent, &i.Version, &i.StartedAt,
		&i.Rule, &i.RuleVersion, &i.Kind, (*string)(&i.Result), &i.Reason,
	}
}

// ReviewQueue lists verdicts to label. The order is random, and the same for
// every call and reviewer, so that reviewers' labels overlap.
func (db *DB) ReviewQueue(ctx context.Context, filter ReviewFilter) ([]ReviewItem, error) {
	condition, known := reviewConditions[filter.Reason]
	if !known {
		return nil, fmt.Errorf("%.40q is no part of the review queue: use sample, unknown or disagreement", filter.Reason)
	}
	if filter.Limit <= 0 {
		filter.Limit = 50
	}
	list := func(ctx context.Context, tasks string) ([]ReviewItem, error) {
		return collectRows(ctx, db, "the review queue", reviewItems+`WHERE `+tasks+` AND `+condition+` AND ? IN ('', agent) AND ? IN ('', rule)
			AND (namespace, task_id, rule) NOT IN (SELECT namespace, task_id, rule FROM {db}.label_log WHERE reviewer = ?)
			ORDER BY sipHash64(namespace, task_id, rule) LIMIT ?`+keysFirst,
			[]any{filter.Agent, filter.Rule, strings.TrimSpace(filter.Reviewer), filter.Limit}, (*ReviewItem).fields)
	}
	if filter.Reason == ReviewDisagreement {
		return list(ctx, judgedTasks)
	}
	for size := reviewPoolSize; ; size *= 8 {
		pool, err := db.reviewPool(ctx, filter, size)
		if err != nil {
			return nil, err
		}
		inPool, err := withTaskIDs(ctx, pool)
		if err != nil {
			return nil, err
		}
		if items, err := list(inPool, "task_id IN wanted_tasks"); err != nil || len(items) == filter.Limit || len(pool) < size {
			return items, err
		}
	}
}

// reviewPoolSize is how many tasks the queue draws on, until their verdicts run short.
const reviewPoolSize = 100

// reviewPool draws the ids of tasks that may have a verdict for the queue. It reads
// few columns, without FINAL, so that the whole store is searched quickly.
func (db *DB) reviewPool(ctx context.Context, filter ReviewFilter, size int) (ids []string, err error) {
	q, id := newBrowseQuery(), ""
	q.column("task_id", &id)
	conditions, results := "is_task", "['pass', 'fail']"
	if filter.Reason == ReviewUnknown {
		results = "['unknown']"
	}
	if filter.Agent != "" {
		conditions += " AND agent = " + q.text(filter.Agent)
	}
	answered := "task_id IN (SELECT task_id FROM {db}.judge_answers WHERE has(" + results + ", result)"
	if filter.Rule != "" {
		conditions += fmt.Sprintf(" AND (has(%s, ruling.result[indexOf(ruling.rule, %s)]) OR %s AND rule = %[2]s))", results, q.text(filter.Rule), answered)
	} else if filter.Reason == ReviewUnknown {
		conditions += " AND (has(ruling.result, 'unknown') OR " + answered + "))"
	}
	err = q.run(ctx, db, "the review queue", fmt.Sprintf("FROM {db}.revisions WHERE %s ORDER BY cityHash64(task_id) LIMIT %d", conditions, size),
		func() { ids = append(ids, id) })
	return ids, err
}

// VerdictsToLabel lists the verdicts on the tasks with these ids, in any namespace.
func (db *DB) VerdictsToLabel(ctx context.Context, taskIDs []string) ([]ReviewItem, error) {
	ctx, err := withTaskIDs(ctx, taskIDs)
	if err != nil {
		return nil, err
	}
	return collectRows(ctx, db, "verdicts", reviewItems+"WHERE task_id IN wanted_tasks ORDER BY namespace, task_id, rule"+keysFirst, nil, (*ReviewItem).fields)
}
