package store

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// migrateCluster brings each server up to date over a connection of its own, and
// each keeps its own ledger. So one that is new or was emptied catches up, which
// ON CLUSTER would not see to. A server may be away unless there is work to do.
func (db *DB) migrateCluster(ctx context.Context, plan []migration) error {
	members, err := db.reachMembers(ctx)
	if err != nil {
		return err
	}
	defer release(members)
	applied, oldest := make([]uint32, len(members)), len(plan)
	for i, m := range members {
		if m.absence != nil {
			continue
		}
		applied[i], err = m.version(ctx)
		if err = cmp.Or(err, refuseNewer(applied[i], plan)); err != nil {
			return fmt.Errorf("on %s: %w", m, err)
		}
		oldest = min(oldest, int(applied[i]))
	}
	if oldest == len(plan) {
		return nil
	}
	if err := requireAll(members); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	if db.cluster.replicated {
		if err := checkMacros(ctx, members); err != nil {
			return err
		}
	}
	for next := oldest; next < len(plan); next++ {
		var behind []member
		for i, m := range members {
			if int(applied[i]) <= next {
				behind = append(behind, m)
			}
		}
		if err := applyToMembers(ctx, members, behind, next+1, plan[next]); err != nil {
			return fmt.Errorf("apply migration %s: %w", plan[next].name, err)
		}
	}
	return nil
}

// version changes nothing, and refuses a database that was laid out otherwise.
func (m member) version(ctx context.Context) (uint32, error) {
	stored, made, err := m.readLayout(ctx)
	switch {
	case err != nil:
		return 0, err
	case stored == nil && made:
		return 0, mismatch("%s was made there for a single server. Drop it, or name a new database in the DSN", m.options.Auth.Database)
	case stored != nil && !reflect.DeepEqual(stored, m.cluster):
		return 0, mismatch("%s was made there for the cluster %q with the weights %v. Drop it, or name a new database in the DSN", m.options.Auth.Database, stored.name, stored.weights)
	case !made:
		return 0, nil
	}
	return m.readLedger(ctx)
}

// checkMacros makes sure that the servers which will share rows are those of one shard.
func checkMacros(ctx context.Context, members []member) error {
	shards, replicas := make([]string, len(members)), make([]string, len(members))
	for i, m := range members {
		err := m.conn.QueryRow(ctx, "SELECT anyIf(substitution, macro = 'shard'), anyIf(substitution, macro = 'replica') FROM system.macros").Scan(&shards[i], &replicas[i])
		if err != nil {
			return fmt.Errorf("read the macros of %s: %w", m, err)
		}
		if shards[i] == "" || replicas[i] == "" {
			return mismatch("%s needs the macros shard and replica", m)
		}
		for j, other := range members[:i] {
			if siblings := m.shard == other.shard; siblings != (shards[i] == shards[j]) || siblings && replicas[i] == replicas[j] {
				return mismatch("%s has the macros shard %q and replica %q, and %s has %q and %q. The first must name the shard, and the second differ within it",
					other, shards[j], replicas[j], m, shards[i], replicas[i])
			}
		}
	}
	return nil
}

// applyToMembers keeps the servers in step, so that no table is altered before all its replicas have it.
func applyToMembers(ctx context.Context, all, behind []member, version int, next migration) error {
	var steps []func(member) error
	if version == 1 {
		steps = append(steps, func(m member) error { return m.prepare(ctx) })
	}
	for _, statement := range next.statements {
		steps = append(steps, func(m member) error { return m.run(ctx, statement, all) })
	}
	steps = append(steps, func(m member) error { return m.record(ctx, version, next) })
	for _, step := range steps {
		for _, m := range behind {
			if err := step(m); err != nil {
				return fmt.Errorf("on %s: %w", m, err)
			}
		}
	}
	return nil
}

// prepare makes what a member needs before its first migration.
func (m member) prepare(ctx context.Context) error {
	for _, db := range []*DB{m.DB, m.tables()} {
		if err := db.ensure(ctx, "DATABASE {db}", "CREATE DATABASE IF NOT EXISTS {db}"); err != nil {
			return err
		}
	}
	l := m.cluster
	return m.execAll(ctx,
		fmt.Sprintf("CREATE VIEW IF NOT EXISTS {db}.cluster_layout AS SELECT %s AS name, CAST(%s AS Array(UInt32)) AS weights, %t AS replicated",
			literal(l.name), strings.ReplaceAll(fmt.Sprint(l.weights), " ", ","), l.replicated),
		createLedger,
		"CREATE VIEW IF NOT EXISTS {local}.clocks AS SELECT materialize(now64(6, 'UTC')) AS now",
		fmt.Sprintf("CREATE TABLE IF NOT EXISTS {db}.clocks (now DateTime64(6, 'UTC')) ENGINE = Distributed(%s, %s, clocks)", literal(l.name), literal(m.tablesDatabase())))
}

// run carries out one statement of a migration on one member.
func (m member) run(ctx context.Context, statement string, all []member) error {
	t, err := m.cluster.translate(statement)
	if err != nil {
		return err
	}
	if t.creates && m.cluster.replicated {
		if err := m.copyDefinition(ctx, t.table, all); err != nil {
			return err
		}
	}
	if err := m.execAll(ctx, t.statements...); err != nil || t.table == "" {
		return err
	}
	var sortedBy []string
	err = m.conn.QueryRow(ctx, "SELECT groupArray(name) FROM system.columns WHERE is_in_sorting_key AND database = ? AND table = ?", m.tablesDatabase(), t.table).Scan(&sortedBy)
	if err != nil {
		return err
	}
	// A Distributed table takes few kinds of ALTER, and holds nothing. So it is made anew.
	verb := "CREATE OR REPLACE TABLE"
	if t.creates {
		verb = "CREATE TABLE IF NOT EXISTS"
	}
	return m.execAll(ctx, fmt.Sprintf("%s {db}.%s AS {local}.%[2]s ENGINE = Distributed(%s, %s, %s, %s)",
		verb, t.table, literal(m.cluster.name), literal(m.tablesDatabase()), literal(t.table), m.cluster.shardingKey(sortedBy)))
}

// copyDefinition creates a table as another replica has it, if one does. The
// coordinator would refuse a new replica the table's first form once it has been altered.
func (m member) copyDefinition(ctx context.Context, table string, all []member) error {
	for _, sibling := range slices.DeleteFunc(slices.Clone(all), func(o member) bool { return o.shard != m.shard || o.replica == m.replica }) {
		var definition string
		err := sibling.conn.QueryRow(ctx, "SELECT any(create_table_query) FROM system.tables WHERE database = ? AND name = ?", m.tablesDatabase(), table).Scan(&definition)
		if err != nil {
			return err
		} else if definition != "" {
			return m.conn.Exec(ctx, strings.Replace(definition, "CREATE TABLE", "CREATE TABLE IF NOT EXISTS", 1))
		}
	}
	return nil
}

func (m member) execAll(ctx context.Context, statements ...string) error {
	names := strings.NewReplacer("{db}", m.name, "{local}", identifier(m.tablesDatabase()))
	for _, statement := range statements {
		if err := m.conn.Exec(ctx, names.Replace(statement)); err != nil {
			return err
		}
	}
	return nil
}
