package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/tracewarden/tracewarden/internal/parcel"
	"github.com/tracewarden/tracewarden/rules"
)

// Revision is a parcel with its verdicts.
type Revision struct {
	*parcel.Parcel
	Judgement *rules.Judgement
}

// Insert stores revisions and records durably. Repeating it is harmless.
func (db *DB) Insert(ctx context.Context, now time.Time, revisions []Revision, records []parcel.Record) error {
	rows := make([]*revisionRow, len(revisions))
	for i, revision := range revisions {
		rows[i] = newRevisionRow(clipped(revision), now)
	}
	// Revisions go first. A record that is in the store is taken to be judged,
	// and is not judged again when the journal replays it.
	if err := insert(ctx, db, "revisions", revisionColumns, rows); err != nil {
		return err
	}
	return insert(ctx, db, "records", recordColumns(now), records)
}

// column keeps a column's name beside the code that fills it.
type column[Row any] struct {
	name string
	fill func(driver.BatchColumn, []Row) error
}

func columnOf[Row, Value any](name string, value func(Row) Value) column[Row] {
	return column[Row]{name, func(c driver.BatchColumn, rows []Row) error { return c.Append(mapped(rows, value)) }}
}

// arrayOf is a column of arrays. Row by row, the driver takes them without reflection.
func arrayOf[Row, Item, Value any](name string, items func(Row) []Item, value func(*Item) Value) column[Row] {
	return column[Row]{name, func(c driver.BatchColumn, rows []Row) error {
		values := []Value{}
		for _, row := range rows {
			all := items(row)
			values = values[:0]
			for i := range all {
				values = append(values, value(&all[i]))
			}
			if err := c.AppendRow(values); err != nil {
				return err
			}
		}
		return nil
	}}
}

func mapped[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func insert[Row any](ctx context.Context, db *DB, table string, columns []column[Row], rows []Row) error {
	if len(rows) == 0 {
		return nil
	}
	// A server that buffers inserts would answer before it has the rows.
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"async_insert": 0}))
	names := mapped(columns, func(c column[Row]) string { return "`" + c.name + "`" })
	batch, err := db.conn.PrepareBatch(ctx, db.sql("INSERT INTO {db}."+table+" ("+strings.Join(names, ", ")+")"))
	if err != nil {
		return fmt.Errorf("insert into %s: %w", table, err)
	}
	defer batch.Close()
	for i, c := range columns {
		if err := c.fill(batch.Column(i), rows); err != nil {
			return fmt.Errorf("insert into %s, column %s: %w: %w", table, c.name, errUnfitValue, err)
		}
	}
	if err := batch.Send(); err != nil {
		return fmt.Errorf("insert into %s: %w", table, err)
	}
	return nil
}
