// Package store keeps records and task revisions in ClickHouse.
package store

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// DB is a connection pool to a database whose schema is up to date.
type DB struct {
	conn driver.Conn
	// name is quoted for SQL.
	name string
}

// Open connects to the database that the options name, and creates or migrates it.
func Open(ctx context.Context, options clickhouse.Options) (*DB, error) {
	database := options.Auth.Database
	db := &DB{name: "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(database) + "`"}
	// The database may not exist yet, so every statement names it instead.
	options.Auth.Database = "system"
	if options.Protocol == clickhouse.Native {
		// On one machine, compression costs both ends CPU and saves nothing.
		if !strings.HasPrefix(options.Addr[0], "127.0.0.1:") {
			options.Compression = cmp.Or(options.Compression, &clickhouse.Compression{Method: clickhouse.CompressionLZ4})
		}
		options.DialStrategy = dialWithinContext
	}
	var err error
	if db.conn, err = clickhouse.Open(&options); err != nil {
		return nil, err
	}
	if err := db.migrate(ctx, database); err != nil {
		_ = db.conn.Close()
		return nil, err
	}
	return db, nil
}

// ping is a query, because the driver's own ping cannot be cancelled.
func (db *DB) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return db.conn.Exec(ctx, "SELECT 1")
}

// Close ends the connections.
func (db *DB) Close() error { return db.conn.Close() }

// sql puts the database's name into a statement.
func (db *DB) sql(statement string) string { return strings.ReplaceAll(statement, "{db}", db.name) }

// each runs a query, and calls row after scanning each of its rows into dest.
func (db *DB) each(ctx context.Context, what, query string, dest []any, row func() error) error {
	rows, err := db.conn.Query(ctx, db.sql(query))
	if err != nil {
		return fmt.Errorf("read %s: %w", what, err)
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		if err = rows.Scan(dest...); err == nil {
			err = row()
		}
	}
	if err == nil {
		err = rows.Err()
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", what, err)
	}
	return nil
}
