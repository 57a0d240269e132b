package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tracewarden/tracewarden/internal/analysis/regression"
	"github.com/tracewarden/tracewarden/internal/text/termtext"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

const (
	// arrivalsPerFeed bounds the memory of one step of catching up. An insert is never split.
	arrivalsPerFeed = 20_000
	// maxNameLength bounds a detector's state, whatever agents call things.
	maxNameLength = 128
)

// AgentKey identifies an agent.
type AgentKey struct{ Namespace, Agent string }

// arrival is a closed revision of a task.
type arrival struct {
	AgentKey
	setup                    regression.Setup
	at                       time.Time
	caseKey                  uint64
	firstClose, firstOutcome bool
	verdict, outcome         string
	steps                    uint32
	cost                     *float64
	policy                   uint64
	calls                    []string
	callsFailed              []bool
	// These lists are joined by notText, since the driver reads arrays slowly.
	rules, ruleVersions, results string
}

// notText is a byte that UTF-8 never has.
const notText = "\xff"

// stretch is the arrivals after one time and up to another.
type stretch struct {
	after, until time.Time
	size         uint64
}

func sqlTime(t time.Time) string {
	return fmt.Sprintf("fromUnixTimestamp64Micro(toInt64(%d), 'UTC')", t.UnixMicro())
}

// nextStretch begins where the detectors have got to. It leaves out the newest
// arrivals, since an insert that began before them may not have ended yet.
func (db *DB) nextStretch(ctx context.Context, settle time.Duration) (s stretch, err error) {
	err = db.each(ctx, "new arrivals", fmt.Sprintf(`
		WITH assumeNotNull((SELECT max(fed_until) FROM {db}.detectors)) AS after
		SELECT after, max(arrived_at), count() FROM (
			SELECT arrived_at FROM {db}.arrivals
			WHERE is_task AND arrived_at > after AND arrived_at < %s - toIntervalMillisecond(%d)
			ORDER BY arrived_at LIMIT %d)`, db.clock(), settle.Milliseconds(), arrivalsPerFeed),
		[]any{&s.after, &s.until, &s.size}, func() error { return nil })
	return s, err
}

// arrivals come in an order that every collector agrees on. It is not by the
// tasks' ends, which would put the long ones last and make that look like drift.
func (db *DB) arrivals(ctx context.Context, s stretch) (all []arrival, err error) {
	var a arrival
	err = db.each(db.withinShards(ctx), "new arrivals", fmt.Sprintf(`
		SELECT namespace, agent, version, model, prompt_hash, tool_set_hash, arrived_at, case_key,
			toBool(arrived_at = first_closed_at), toBool(arrived_at = first_outcome_at),
			verdict, outcome, step_count, cost_usd, policy, calls, calls_failed,
			arrayStringConcat(rules, '\xff'), arrayStringConcat(rule_versions, '\xff'), arrayStringConcat(results, '\xff')
		FROM {db}.arrivals
		LEFT JOIN (
			SELECT task_key, min(closed_at) AS first_closed_at, min(outcome_at) AS first_outcome_at FROM {db}.first_arrivals
			WHERE task_key IN (SELECT task_key FROM {db}.arrivals WHERE %[1]s) GROUP BY task_key
		) AS firsts USING task_key
		WHERE %[1]s
		ORDER BY arrived_at, started_at, task_key, revision DESC
		LIMIT 1 BY arrived_at, task_key
		SETTINGS join_use_nulls = 0`, "is_task AND arrived_at > "+sqlTime(s.after)+" AND arrived_at <= "+sqlTime(s.until)),
		[]any{
			&a.Namespace, &a.Agent, &a.setup.Version, &a.setup.Model, &a.setup.Prompt, &a.setup.Tools, &a.at, &a.caseKey, &a.firstClose, &a.firstOutcome,
			&a.verdict, &a.outcome, &a.steps, &a.cost, &a.policy, &a.calls, &a.callsFailed, &a.rules, &a.ruleVersions, &a.results,
		},
		func() error {
			all, a = append(all, a), arrival{}
			return nil
		})
	return all, err
}

// news is what a detector has not been told of the task yet: its success once
// that is known, and all else at its first close.
func (a *arrival) news() regression.Task {
	task := regression.Task{Setup: a.setup, At: a.at, Case: a.caseKey, Late: !a.firstClose}
	task.Version, task.Model = termtext.Clip(task.Version, maxNameLength), termtext.Clip(task.Model, maxNameLength)
	observe := func(kind regression.Kind, name string, value float64, definition string) {
		series := regression.Series{Kind: kind, Name: name}
		unsure := (kind == regression.KindClean || kind == regression.KindSuccess) && value == 0 && a.verdict == string(rules.ResultUnknown)
		task.Observations = append(task.Observations, regression.Observation{Series: series, Value: value, Definition: definition, Unsure: unsure})
	}
	policy, failed := strconv.FormatUint(a.policy, 16), a.verdict == string(rules.ResultFail)
	if a.firstOutcome {
		observe(regression.KindSuccess, "", oneIf(failed || a.outcome != string(trajectory.OutcomeSuccess)), policy)
	}
	if !a.firstClose {
		return task
	}
	// Missing evidence makes passes unknown and leaves failures, so to leave those out would look like a regression.
	observe(regression.KindClean, "", oneIf(failed), policy)
	names, versions := strings.Split(a.rules, notText), strings.Split(a.ruleVersions, notText)
	for i, result := range strings.Split(a.results, notText) {
		if broken := result == string(rules.ResultFail); broken || result == string(rules.ResultPass) {
			observe(regression.KindRule, names[i], oneIf(broken), versions[i])
		}
	}
	// The calls of one task are not independent, so they make one observation.
	var tools []string
	calls, failures := map[string]float64{}, map[string]float64{}
	for i, tool := range a.calls {
		if tool = termtext.Clip(tool, maxNameLength); calls[tool] == 0 {
			tools = append(tools, tool)
		}
		calls[tool]++
		failures[tool] += oneIf(a.callsFailed[i])
	}
	for _, tool := range tools[:min(len(tools), regression.MaxSeries)] {
		observe(regression.KindTool, tool, failures[tool]/calls[tool], "")
	}
	if a.cost != nil {
		observe(regression.KindCost, "", *a.cost, "")
	}
	observe(regression.KindSteps, "", float64(a.steps), "")
	return task
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
