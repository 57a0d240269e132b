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

// ReviewReasons lists the parts of the queue.
var ReviewReasons = []ReviewReason{ReviewDisagreement, ReviewUnknown, ReviewSample}

var reviewConditions = map[ReviewReason]string{
	ReviewSample:  "result IN ('pass', 'fail')",
	ReviewUnknown: "result = 'unknown'",
	ReviewDisagreement: `(namespace, task_id, rule) IN (SELECT namespace, task_id, rule FROM {db}.judge_results
		WHERE (result, rules_verdict) IN (('pass', 'fail'), ('fail', 'pass')))`,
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
	return collectRows(ctx, db, "the review queue", reviewItems+`WHERE `+condition+` AND ? IN ('', agent) AND ? IN ('', rule)
		AND (namespace, task_id, rule) NOT IN (SELECT namespace, task_id, rule FROM {db}.label_log WHERE reviewer = ?)
		ORDER BY sipHash64(namespace, task_id, rule) LIMIT ?`,
		[]any{filter.Agent, filter.Rule, strings.TrimSpace(filter.Reviewer), filter.Limit}, (*ReviewItem).fields)
}

// VerdictsToLabel lists the verdicts on the tasks with these ids, in any namespace.
func (db *DB) VerdictsToLabel(ctx context.Context, taskIDs []string) ([]ReviewItem, error) {
	ctx, err := withTaskIDs(ctx, taskIDs)
	if err != nil {
		return nil, err
	}
	return collectRows(ctx, db, "verdicts", reviewItems+"WHERE task_id IN wanted_tasks ORDER BY namespace, task_id, rule", nil, (*ReviewItem).fields)
}
