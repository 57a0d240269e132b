package store

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/tracewarden/tracewarden/internal/report"
	"github.com/tracewarden/tracewarden/rules"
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
	// Stored counts all its tasks, and InRange those that the filter's range holds.
	Stored  uint64 `json:"stored"`
	InRange uint64 `json:"in_range"`
	// First and Last are starts in the range. They are equal if no task there has times.
	First time.Time `json:"-"`
	Last  time.Time `json:"-"`
}

// AgentExtents lists at most 1,000 agents, those with the most tasks in the filter's range first.
func (db *DB) AgentExtents(ctx context.Context, filter report.Filter) ([]AgentExtent, error) {
	q, all := newBrowseQuery(), []AgentExtent{}
	var a AgentExtent
	inRange := q.where(report.Filter{Since: filter.Since, Until: filter.Until})
	q.column("namespace", &a.Namespace)
	q.column("agent", &a.Agent)
	q.column("count() AS stored", &a.Stored)
	q.column("countIf("+inRange+") AS in_range", &a.InRange)
	q.column("minIf(started_at, duration_seconds IS NOT NULL AND "+inRange+")", &a.First)
	q.column("maxIf(started_at, duration_seconds IS NOT NULL AND "+inRange+")", &a.Last)
	err := q.run(ctx, db, "the agents", "FROM {db}.revisions FINAL WHERE "+q.where(report.Filter{Where: filter.Where})+
		" GROUP BY namespace, agent ORDER BY in_range DESC, stored DESC, namespace, agent LIMIT 1000", func() { all = append(all, a) })
	return all, err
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

// RuleHealths counts each rule's results on the tasks that started in a range.
func (db *DB) RuleHealths(ctx context.Context, since, until time.Time) (map[string]RuleHealth, error) {
	q, all := newBrowseQuery(), map[string]RuleHealth{}
	var rule string
	var h RuleHealth
	q.column("rule", &rule)
	count := func(result rules.Result, dest *uint64) { q.column("countIf(result = '"+string(result)+"')", dest) }
	count(rules.ResultPass, &h.Pass)
	count(rules.ResultFail, &h.Fail)
	count(rules.ResultUnknown, &h.Unknown)
	count(rules.ResultPending, &h.Pending)
	count(rules.ResultNotApplicable, &h.NotApplicable)
	q.column("countIf(errors > 0)", &h.Errors)
	err := q.run(ctx, db, "the rules' results", "FROM {db}.verdicts WHERE "+q.within("started_at", "started_at", since, until)+" GROUP BY rule",
		func() { all[rule] = h })
	return all, err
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
