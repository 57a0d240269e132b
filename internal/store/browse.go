package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/tracewarden/tracewarden/internal/analysis/report"
	"github.com/tracewarden/tracewarden/rules"
)

const (
	// judgedTasks narrows a query by the sorting key: to nothing, where there is no judge.
	judgedTasks = "task_id IN (SELECT task_id FROM {db}.judge_answers)"
	// keysFirst ends a query of a view, which can have no PREWHERE. It reads a task's columns only if its id is wanted.
	keysFirst = " SETTINGS optimize_move_to_prewhere_if_final = 1"
)

// browseQuery is a query of the web page. Every value in it is a bound parameter.
type browseQuery struct {
	summaryQuery
	// spreaders move scanned arrays into the fields of structs.
	spreaders []func()
}

func newBrowseQuery() *browseQuery {
	return &browseQuery{summaryQuery: summaryQuery{parameters: clickhouse.Parameters{}}}
}

func (q *browseQuery) number(n int64) string { return q.bind(strconv.FormatInt(n, 10), "Int64") }

// within bounds two time columns by a range, of which either end may be zero.
func (q *browseQuery) within(from, to string, since, until time.Time) string {
	condition := "true"
	if !since.IsZero() {
		condition += " AND toUnixTimestamp64Micro(" + to + ") >= " + q.number(since.UnixMicro())
	}
	if !until.IsZero() {
		condition += " AND toUnixTimestamp64Micro(" + from + ") < " + q.number(until.UnixMicro())
	}
	return condition
}

// run selects the columns, and calls row after scanning each row.
func (q *browseQuery) run(ctx context.Context, db *DB, what, rest string, row func()) error {
	statement := "SELECT " + strings.Join(q.columns, ", ") + " " + rest
	return db.each(clickhouse.Context(ctx, clickhouse.WithParameters(q.parameters)), what, statement, q.dest, func() error {
		for _, spread := range q.spreaders {
			spread()
		}
		row()
		return nil
	})
}

// spread selects an array, whose items become one field of each of rows.
func spread[Row, Value any](q *browseQuery, rows *[]Row, array string, field func(*Row) *Value) {
	var values []Value
	q.column(array, &values)
	q.spreaders = append(q.spreaders, func() {
		if *rows == nil {
			*rows = make([]Row, len(values))
		}
		for i := range min(len(values), len(*rows)) {
			*field(&(*rows)[i]) = values[i]
		}
	})
}

// AgentExtent says how many tasks an agent has, and when they ran.
type AgentExtent struct {
	Namespace string `json:"namespace"`
	Agent     string `json:"agent"`
	// InRange counts its tasks that the filter's range holds.
	InRange uint64 `json:"in_range"`
	// First and Last are starts in the range. They are equal if no task there has times.
	First time.Time `json:"-"`
	Last  time.Time `json:"-"`
}

// AgentExtents lists at most 1,000 agents, those with the most tasks in the filter's range first.
// It leaves out an agent with no task that started or was stored since the range began.
func (db *DB) AgentExtents(ctx context.Context, filter report.Filter) ([]AgentExtent, error) {
	q, all := newBrowseQuery(), []AgentExtent{}
	var a AgentExtent
	inRange := q.where(report.Filter{Since: filter.Since, Until: filter.Until})
	q.column("namespace", &a.Namespace)
	q.column("agent", &a.Agent)
	q.column("countIf("+inRange+") AS in_range", &a.InRange)
	q.column("minIf(started_at, duration_seconds IS NOT NULL AND "+inRange+")", &a.First)
	q.column("maxIf(started_at, duration_seconds IS NOT NULL AND "+inRange+")", &a.Last)
	err := q.run(ctx, db, "the agents", "FROM {db}.revisions FINAL "+q.recent("started_at", filter.Since)+" WHERE "+q.where(report.Filter{Where: filter.Where})+
		" GROUP BY namespace, agent ORDER BY in_range DESC, namespace, agent LIMIT 1000", func() { all = append(all, a) })
	return all, err
}

// HasTasksOutside reports whether the filter's range leaves out a task that it otherwise picks.
// An earlier revision counts too, which lets the search stop at the first.
func (db *DB) HasTasksOutside(ctx context.Context, filter report.Filter) (found bool, err error) {
	if !filter.HasRange() {
		return false, nil
	}
	q := newBrowseQuery()
	q.column("true", &found)
	err = q.run(ctx, db, "the tasks", fmt.Sprintf("FROM {db}.revisions WHERE %s AND NOT (%s) LIMIT 1",
		q.where(report.Filter{Where: filter.Where}), q.where(report.Filter{Since: filter.Since, Until: filter.Until})), func() {})
	return found, err
}

// RuleHealth counts a rule's results.
type RuleHealth struct {
	Pass          uint64 `json:"pass"`
	Fail          uint64 `json:"fail"`
	Unknown       uint64 `json:"unknown"`
	Pending       uint64 `json:"pending"`
	NotApplicable uint64 `json:"not_applicable"`
	// Errors counts the tasks on which the rule itself could not be evaluated.
	Errors uint64 `json:"errors"`
}

// of is the count of a result.
func (h *RuleHealth) of(result string) *uint64 {
	switch rules.Result(result) {
	case rules.ResultPass:
		return &h.Pass
	case rules.ResultFail:
		return &h.Fail
	case rules.ResultPending:
		return &h.Pending
	case rules.ResultNotApplicable:
		return &h.NotApplicable
	default:
		return &h.Unknown
	}
}

// RuleHealths counts each rule's results on the tasks that started in a range,
// as the view verdicts has them, without the cost of its join.
func (db *DB) RuleHealths(ctx context.Context, since, until time.Time) (map[string]RuleHealth, error) {
	q, all := newBrowseQuery(), map[string]RuleHealth{}
	var names, results []string
	var errors []uint32
	var tasks, pending uint64
	q.column("any(ruling.rule)", &names)
	q.column("any(ruling.result)", &results)
	q.column("any(ruling.errors)", &errors)
	q.column("count()", &tasks)
	err := q.run(ctx, db, "the rules' results", fmt.Sprintf("FROM {db}.revisions FINAL %s WHERE %s GROUP BY cityHash64(ruling.rule, ruling.result, ruling.errors)",
		q.recent("started_at", since), q.within("started_at", "started_at", since, until)), func() {
		for i, name := range names {
			h := all[name]
			if *h.of(results[i]) += tasks; errors[i] > 0 {
				h.Errors += tasks
			}
			all[name], pending = h, max(pending, h.Pending)
		}
	})
	if err != nil || pending == 0 {
		return all, err
	}
	return all, db.countJudgeAnswers(ctx, since, until, all)
}

// countJudgeAnswers moves what the judge has answered out of the pending results.
func (db *DB) countJudgeAnswers(ctx context.Context, since, until time.Time, healths map[string]RuleHealth) error {
	q := newBrowseQuery()
	var rule, result string
	var answers uint64
	q.column("rule", &rule)
	q.column("result", &result)
	q.column("count()", &answers)
	return q.run(ctx, db, "the judge's results", `FROM {db}.judge_answers FINAL WHERE (namespace, task_id, revision, rule, rule_version) IN
		(SELECT namespace, task_id, revision, ruling.rule, ruling.rule_version FROM {db}.revisions FINAL ARRAY JOIN ruling `+q.recent("started_at", since)+`
		WHERE `+judgedTasks+` AND ruling.result = 'pending' AND `+q.within("started_at", "started_at", since, until)+`) GROUP BY rule, result`, func() {
		h := healths[rule]
		answers = min(answers, h.Pending) // more may have come since those were counted
		h.Pending -= answers
		*h.of(result) += answers
		healths[rule] = h
	})
}

// Suggestions are some of the values that a [TaskFilter] can have.
type Suggestions struct {
	Agents   []string `json:"agents"`
	Versions []string `json:"versions"`
	Rules    []string `json:"rules"`
	Tools    []string `json:"tools"`
}

// Suggestions looks at a bounded number of tasks, so it may miss a rare value.
func (db *DB) Suggestions(ctx context.Context) (s Suggestions, err error) {
	q := newBrowseQuery()
	some := func(array string, dest *[]string) {
		q.column("arraySort(arrayFilter(x -> length(x) BETWEEN 1 AND 200, groupUniqArrayArray(200)("+array+")))", dest)
	}
	some("[agent]", &s.Agents)
	some("[version]", &s.Versions)
	some("names", &s.Rules)
	some("tools", &s.Tools)
	err = q.run(ctx, db, "the filters' values", "FROM (SELECT agent, version, ruling.rule AS names, tools FROM {db}.revisions LIMIT 20000)", func() {})
	return s, err
}
