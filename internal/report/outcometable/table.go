// Package outcometable reads a CSV or TSV file with a row for each run of an agent.
package outcometable

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/report"
	"github.com/tracewarden/tracewarden/internal/textfile"
)

const (
	maxBytes = 256 << 20
	// maxTitleRows is how far down the header may be.
	maxTitleRows = 20
	// SniffBytes is how much of a file's start [Is] wants.
	SniffBytes = 64 << 10
)

var tableName = regexp.MustCompile(`(?i)\.(csv|tsv|tab)(\.gz)?$`)

// HasName reports whether a file is named as a table is.
func HasName(path string) bool { return tableName.MatchString(path) }

// Is reports whether a file that starts with head is a table of outcomes.
func Is(head []byte) bool {
	text, _ := decode(bytes.NewReader(head)) // it is cut short
	if start := bytes.TrimSpace(text); len(start) == 0 || start[0] == '{' || start[0] == '[' {
		return false
	}
	// A log may have a line that says only "result".
	rows, header, err := findHeader(text)
	if err != nil {
		return false
	}
	line, _ := rows.FieldPos(0)
	return line == 1 || knownColumns(header) > 1
}

// Read returns a table's runs. name starts the ids of those that have none, and any error.
func Read(name string, source io.Reader) ([]report.Summary, error) {
	text, err := decode(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	rows, header, err := findHeader(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	columns, err := newColumns(header, rows.Comma)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var runs []report.Summary
	for {
		row, err := readRow(rows)
		if errors.Is(err, io.EOF) {
			return runs, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		// Files that were joined repeat their header, and one pasted from a chat ends in a fence.
		if !slices.ContainsFunc(row, func(cell string) bool { return cell != "" }) || slices.Equal(row, header) || row[0] == "```" {
			continue
		}
		line, _ := rows.FieldPos(0)
		place := fmt.Sprintf("%s:%d", name, line)
		run, err := columns.read(row, place)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		runs = append(runs, run)
	}
}

// decode returns plain UTF-8 with Unix line ends, and what it has so far on an error.
func decode(source io.Reader) ([]byte, error) {
	head, source := textfile.Peek(source, 2)
	if string(head) == "\x1f\x8b" {
		var err error
		if source, err = gzip.NewReader(source); err != nil {
			return nil, err
		}
	}
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(source), maxBytes+1))
	if len(text) > maxBytes {
		return nil, fmt.Errorf("a table may have at most %d MiB: split it", maxBytes>>20)
	}
	text = bytes.ReplaceAll(bytes.TrimSuffix(textfile.ValidUTF8(text), []byte("\x1a")), []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n")), err
}

var errNoHeader = errors.New("no column of outcomes: name one outcome, success, passed, reward or utility, in a header row")

// findHeader takes the row and the separator that give the most known columns,
// an outcome among them. The reader is left after that row.
func findHeader(text []byte) (rows *csv.Reader, header []string, err error) {
	most, separator, rowsAbove := 0, ',', 0
	for _, candidate := range ",\t;|" {
		rows := newReader(text[:min(len(text), SniffBytes)], candidate)
		rows.LazyQuotes = true
		for above := range maxTitleRows {
			row, _ := readRow(rows) // past the end it is empty
			if known := knownColumns(row); known > most {
				most, separator, rowsAbove = known, candidate, above
			}
		}
	}
	if most == 0 {
		return nil, nil, errNoHeader
	}
	rows = newReader(text, separator)
	rows.LazyQuotes = true
	for range rowsAbove + 1 {
		header, err = readRow(rows)
	}
	rows.LazyQuotes = separator == '\t' // most programs that write TSV do not quote
	return rows, header, err
}

func newReader(text []byte, separator rune) *csv.Reader {
	rows := csv.NewReader(bytes.NewReader(text))
	rows.Comma, rows.FieldsPerRecord, rows.TrimLeadingSpace = separator, -1, separator != '\t'
	return rows
}

func readRow(rows *csv.Reader) ([]string, error) {
	row, err := rows.Read()
	for i := range row {
		row[i] = strings.TrimSpace(strings.TrimPrefix(row[i], "\ufeff"))
		// A quote that is never closed swallows the rows after it.
		if rows.LazyQuotes && strings.Contains(row[i], "\n") && strings.Contains(row[i], "\t") {
			line, _ := rows.FieldPos(i)
			return nil, fmt.Errorf("line %d: a cell starts with a quote that is not closed", line)
		}
	}
	return row, err
}
