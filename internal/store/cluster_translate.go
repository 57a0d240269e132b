package store

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// translation is what a statement of a migration comes to on each server of a
// cluster. In it, {local} stands for the database that holds the rows.
type translation struct {
	statements []string
	// table, if set, is created or altered, and needs a Distributed table to match.
	table   string
	creates bool
}

var (
	commentLine   = regexp.MustCompile(`(?m)^\s*--.*\n`)
	makesView     = regexp.MustCompile(`^CREATE (OR REPLACE )?VIEW `)
	changesTable  = regexp.MustCompile(`^(CREATE TABLE IF NOT EXISTS|ALTER TABLE) \{db\}\.(\w+)`)
	staysInShard  = regexp.MustCompile(`^(CREATE MATERIALIZED VIEW|INSERT INTO) `)
	drops         = regexp.MustCompile(`^DROP (TABLE|VIEW) IF EXISTS `)
	engineClause  = regexp.MustCompile(`ENGINE = (\w*MergeTree)(?:\(([^)]*)\))?`)
	subqueryStart = regexp.MustCompile(`\b(NOT )?IN \(\s*SELECT\b|\b((LEFT|RIGHT|FULL|INNER|CROSS|ANY|ANTI|SEMI|OUTER|ARRAY) )*JOIN\b`)
)

// translate fits a statement that was written for one server. A materialized
// view or an INSERT sees one shard's rows, and leaves its own on that shard.
func (l *layout) translate(statement string) (translation, error) {
	statement = strings.TrimSuffix(strings.TrimSpace(commentLine.ReplaceAllString(statement, "")), ";")
	local := strings.ReplaceAll(statement, "{db}", "{local}")
	switch table := changesTable.FindStringSubmatch(statement); {
	case makesView.MatchString(statement):
		return translation{statements: []string{acrossShards(statement)}}, nil
	case staysInShard.MatchString(statement), table != nil && strings.Contains(statement, "MODIFY QUERY"):
		return translation{statements: []string{local}}, nil
	case drops.MatchString(statement):
		return translation{statements: []string{statement, local}}, nil
	case table == nil:
		return translation{}, fmt.Errorf("this statement has no form for a cluster: %.60s", statement)
	case table[1] == "ALTER TABLE":
		return translation{statements: []string{local}, table: table[2]}, nil
	default:
		return translation{statements: []string{l.withEngine(local)}, table: table[2], creates: true}, nil
	}
}

// acrossShards makes a view's subqueries GLOBAL, so that any client can read it with no settings.
func acrossShards(view string) string {
	return subqueryStart.ReplaceAllStringFunc(view, func(start string) string {
		if strings.Contains(start, "ARRAY") {
			return start
		}
		return "GLOBAL " + start
	})
}

// withEngine makes a table replicated, if the layout is.
func (l *layout) withEngine(create string) string {
	engine := engineClause.FindStringSubmatch(create)
	if !l.replicated || engine == nil {
		return create
	}
	arguments := literal("/clickhouse/tracewarden/"+url.PathEscape(l.name)+"/{shard}/{database}/{table}") + ", '{replica}'"
	if engine[2] != "" {
		arguments += ", " + engine[2]
	}
	create = strings.Replace(create, engine[0], "ENGINE = Replicated"+engine[1]+"("+arguments+")", 1)
	// Replicas would drop a block like a recent one, such as a purged task that
	// comes again, or a verdict that is put back. Resends collapse by their keys anyway.
	const keepRepeats = "replicated_deduplication_window = 0"
	if slices.Contains(strings.Fields(create), "SETTINGS") {
		return create + ", " + keepRepeats
	}
	return create + "\nSETTINGS " + keepRepeats
}

// shardingKey goes by a table's sorting key, since the rows that FINAL merges
// must share a shard. The remainder is taken here, so that a shard that is added
// under running collectors moves no task.
func (l *layout) shardingKey(sortedBy []string) string {
	var slots uint32
	for _, weight := range l.weights {
		slots += weight
	}
	switch has := func(column string) bool { return slices.Contains(sortedBy, column) }; {
	case has("task_id") && has("namespace"):
		return fmt.Sprintf("sipHash64(namespace, task_id) %% %d", slots)
	case has("task_key"):
		return fmt.Sprintf("task_key %% %d", slots)
	case has("trace_id"):
		// A record is stored before its task is known, and is looked up by its trace.
		return fmt.Sprintf("sipHash64(trace_id) %% %d", slots)
	default:
		// The rest is small, and an insert into detectors must stay one block.
		return "0"
	}
}
