package store

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// migrations are numbered from 1 by their names, and never change once released.
// Each statement must be harmless to run twice: a migration can be interrupted,
// and two collectors can start at once. A view that reads another may see any
// earlier definition of it, unless no later migration redefines that one.
// They are written for one server: [layout.translate] fits them to a cluster.
//
//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewerSchema means that a later release has migrated the database.
var ErrNewerSchema = errors.New("the database's schema is newer than this release")

const createLedger = `CREATE TABLE IF NOT EXISTS {db}.migrations
(version UInt32, name String, applied_at DateTime('UTC') DEFAULT now())
ENGINE = ReplacingMergeTree ORDER BY version
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1`

func (db *DB) migrate(ctx context.Context, database string) error {
	plan, err := readMigrations()
	if err != nil {
		return err
	}
	if db.cluster != nil {
		return db.migrateCluster(ctx, plan)
	}
	applied, err := db.schemaVersion(ctx, database)
	if err = cmp.Or(err, refuseNewer(applied, plan)); err != nil {
		return err
	}
	for i := int(applied); i < len(plan); i++ {
		if err := db.apply(ctx, i+1, plan[i]); err != nil {
			return fmt.Errorf("apply migration %s: %w", plan[i].name, err)
		}
	}
	return nil
}

func refuseNewer(applied uint32, plan []migration) error {
	if int(applied) > len(plan) {
		return fmt.Errorf("%w: it is at version %d, and this release knows %d. Upgrade Tracewarden", ErrNewerSchema, applied, len(plan))
	}
	return nil
}

type migration struct {
	name       string
	statements []string
}

var replacesView = regexp.MustCompile(`CREATE OR REPLACE VIEW (\S+)`)

// readMigrations lets only the last definition of a view replace it. Otherwise a
// collector that lags behind another could put an old one back, and then stop.
func readMigrations() ([]migration, error) {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return nil, err
	}
	plan, redefined := make([]migration, len(files)), map[string]bool{}
	for i, file := range slices.Backward(files) {
		script, err := migrations.ReadFile("migrations/" + file.Name())
		if err != nil {
			return nil, err
		}
		plan[i] = migration{file.Name(), strings.Split(strings.TrimSpace(string(script)), ";\n")}
		for j, statement := range slices.Backward(plan[i].statements) {
			if view := replacesView.FindStringSubmatch(statement); view != nil {
				if redefined[view[1]] {
					plan[i].statements[j] = strings.Replace(statement, view[0], "CREATE VIEW IF NOT EXISTS "+view[1], 1)
				}
				redefined[view[1]] = true
			}
		}
	}
	return plan, nil
}

// schemaVersion creates the database and its ledger if they are missing.
func (db *DB) schemaVersion(ctx context.Context, database string) (uint32, error) {
	err := db.ensure(ctx, "DATABASE {db}", "CREATE DATABASE IF NOT EXISTS {db}")
	if err == nil {
		err = db.ensure(ctx, "TABLE {db}.migrations", createLedger)
	}
	if err != nil {
		return 0, fmt.Errorf("prepare database %s: %w", database, err)
	}
	return db.readLedger(ctx)
}

// ensure creates only what is missing, so that a user who may not create
// databases can work in one that was made for it.
func (db *DB) ensure(ctx context.Context, object, create string) error {
	exists, err := db.exists(ctx, object)
	if err != nil || exists {
		return err
	}
	return db.conn.Exec(ctx, db.sql(create))
}

func (db *DB) exists(ctx context.Context, object string) (bool, error) {
	var exists uint8
	err := db.conn.QueryRow(ctx, db.sql("EXISTS "+object)).Scan(&exists)
	return exists != 0, err
}

func (db *DB) readLedger(ctx context.Context) (version uint32, err error) {
	err = db.each(ctx, "the schema's version", "SELECT max(version) FROM {db}.migrations", []any{&version}, func() error { return nil })
	return version, err
}

func (db *DB) apply(ctx context.Context, version int, m migration) error {
	for _, statement := range m.statements {
		if err := db.conn.Exec(ctx, db.sql(statement)); err != nil {
			return err
		}
	}
	return db.record(ctx, version, m)
}

func (db *DB) record(ctx context.Context, version int, m migration) error {
	return db.conn.Exec(ctx, db.sql("INSERT INTO {db}.migrations (version, name) SELECT ?, ?"), version, m.name)
}
