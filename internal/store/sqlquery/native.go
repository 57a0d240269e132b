package sqlquery

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// The native protocol carries columns, not text. To get the bytes that HTTP
// would give, the query is wrapped in ClickHouse's formatRow function, which
// serves every format that writes its rows independently.
var (
	// Group 1 is the format of the rows, and the others ask for a header.
	rowFormat = regexp.MustCompile(`(?i)^((?:TSV|TabSeparated)(?:Raw)?|CSV|JSON(?:Compact)?(?:Strings)?EachRow|JSONLines|NDJSON)(WithNames(AndTypes)?)?$`)
	// These show the row of WITH TOTALS, after an empty line.
	showsTotals = regexp.MustCompile(`(?i)^(TSV|TabSeparated|CSV)`)
	// These are beyond formatRow, and get our own table instead.
	prettyTable = regexp.MustCompile(`(?i)^Pretty(Compact|Space)?(NoEscapes)?(MonoBlock)?$`)
)

const syntaxError = 62

func queryNative(ctx context.Context, conn driver.Conn, s statement, format string) (io.ReadCloser, error) {
	if s.isSelect {
		result, err := formatSelect(ctx, conn, s.text, format)
		// The bare statement gives a syntax error its true position.
		if exception, ok := errors.AsType[*clickhouse.Exception](err); !ok || exception.Code != syntaxError {
			return result, err
		}
	}
	// SHOW, DESCRIBE and their like cannot be wrapped. Their small results go
	// back to the server, as a table that can.
	rows, err := conn.Query(ctx, s.text)
	if err != nil {
		// A bare EOF is a statement that has no result.
		return io.NopCloser(strings.NewReader("")), ignoreEOF(err)
	}
	table, err := collect(rows)
	if err != nil {
		return nil, err
	}
	return formatSelect(clickhouse.Context(ctx, clickhouse.WithExternalTable(table)), conn, "SELECT * FROM "+table.Name(), format)
}

func collect(rows driver.Rows) (*ext.Table, error) {
	defer rows.Close()
	var columns []func(*ext.Table) error
	var cells []any
	for _, c := range rows.ColumnTypes() {
		columns = append(columns, ext.Column(c.Name(), column.Type(c.DatabaseTypeName())))
		cells = append(cells, reflect.New(c.ScanType()).Interface())
	}
	table, err := ext.NewTable("_result", columns...)
	if err != nil {
		return nil, err
	}
	values := make([]any, len(cells))
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return nil, err
		}
		for i, cell := range cells {
			values[i] = reflect.ValueOf(cell).Elem().Interface()
		}
		if err := table.Append(values...); err != nil {
			return nil, err
		}
	}
	return table, rows.Err()
}

func formatSelect(ctx context.Context, conn driver.Conn, query, format string) (io.ReadCloser, error) {
	parts := rowFormat.FindStringSubmatch(format)
	rowsAs, withNames, withTypes := parts[1], parts[2] != "", parts[3] != ""
	r := &rowReader{showTotals: showsTotals.MatchString(format)}
	if withNames {
		header, err := formatHeader(ctx, conn, query, rowsAs, withTypes)
		if err != nil {
			return nil, err
		}
		r.pending.WriteString(header)
	}
	var err error
	r.rows, err = conn.Query(ctx, fmt.Sprintf(
		"SELECT formatRow('%s', *), toBool(rowNumberInBlock() + 1 = blockSize()) FROM (%s)", rowsAs, query))
	return r, err
}

var stringLiteral = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "`", "\\`")

// formatHeader formats a blank row of the query's columns with and without the
// header, and returns the difference. An empty result needs a header too.
func formatHeader(ctx context.Context, conn driver.Conn, query, rowsAs string, withTypes bool) (string, error) {
	var columns []struct {
		Name string `ch:"name"`
		Type string `ch:"type"`
	}
	compact := clickhouse.WithSettings(clickhouse.Settings{"describe_compact_output": 1, "print_pretty_type_names": 0})
	if err := conn.Select(clickhouse.Context(ctx, compact), &columns, "DESCRIBE ("+query+")"); err != nil {
		return "", err
	}
	blanks, types := make([]string, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		types[i] = "'" + stringLiteral.Replace(c.Type) + "'"
		blanks[i] = fmt.Sprintf("defaultValueOfTypeName(%s) AS `%s`", types[i], stringLiteral.Replace(c.Name))
	}
	// formatRow would name the types without their LowCardinality.
	var withNames, row, typesRow string
	err := conn.QueryRow(ctx, fmt.Sprintf("SELECT formatRow('%[1]sWithNames', *), formatRow('%[1]s', *), formatRow('%[1]s', %[2]s) FROM (SELECT %[3]s)",
		rowsAs, strings.Join(types, ", "), strings.Join(blanks, ", "))).Scan(&withNames, &row, &typesRow)
	header := strings.TrimSuffix(withNames, row)
	if withTypes {
		header += typesRow
	}
	return header, err
}

// rowReader reads formatted rows as one stream of bytes.
type rowReader struct {
	rows       driver.Rows
	showTotals bool
	pending    bytes.Buffer
	err        error
}

func (r *rowReader) Read(p []byte) (int, error) {
	if r.pending.Len() == 0 {
		// Reading past the end of a block could hold back rows that are here.
		for blockEnded := false; !blockEnded && r.err == nil && r.pending.Len() < len(p); {
			blockEnded, r.err = r.next()
		}
	}
	if r.pending.Len() == 0 {
		return 0, r.err
	}
	return r.pending.Read(p)
}

func (r *rowReader) next() (blockEnded bool, err error) {
	var row string
	if r.rows.Next() {
		err = r.rows.Scan(&row, &blockEnded)
		r.pending.WriteString(row)
		return blockEnded, err
	}
	if err := r.rows.Err(); err != nil {
		return true, fmt.Errorf("read the result: %w", err)
	}
	if r.showTotals && r.rows.Totals(&row, &blockEnded) == nil {
		r.pending.WriteString("\n" + row)
	}
	return true, io.EOF
}

func (r *rowReader) Close() error { return r.rows.Close() }
