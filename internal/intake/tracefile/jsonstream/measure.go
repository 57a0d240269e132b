package jsonstream

import (
	"bytes"
	"errors"
	"fmt"
)

// Limits on one document.
const (
	MaxBytes = 256 << 20
	MaxDepth = 500
)

// Causes of an Item's Err that callers tell apart.
var (
	ErrNotJSON  = errors.New("the line does not start a JSON object or array")
	ErrCutShort = errors.New("the file ends in the middle of a JSON value")
	ErrTooLarge = fmt.Errorf("a document is larger than the limit of %d MiB; write one request or transcript a line", MaxBytes>>20)
	ErrTooDeep  = fmt.Errorf("a document is nested deeper than the limit of %d levels", MaxDepth)
)

var errUnclosed = errors.New("invalid JSON: the value is cut short, or a bracket or comma is missing")

// measure finds the end of the object or array that opens at start. It follows
// only strings and brackets. With an error, end is where the damage showed.
func (w *window) measure(start int) (end int, err error) {
	var (
		closers  = make([]byte, 0, 32)
		previous byte
		i        = start
	)
	for ; w.has(i); i++ {
		if i-start > MaxBytes {
			return i, ErrTooLarge
		}
		c := w.data[i]
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '"', '\'', '`': // Node.js prints strings in all three
			if i, err = w.endOfString(i, start+MaxBytes); err != nil {
				return i, err
			}
		case '{', '[':
			// Stopping here keeps a cut line from swallowing the lines after it.
			if i > start && w.data[i-1] == '\n' && !valueMayFollow(previous, closers[len(closers)-1]) {
				return start, errUnclosed
			}
			if closers = append(closers, c+2); len(closers) > MaxDepth { // c+2 is the closing bracket
				return i, ErrTooDeep
			}
		case '}', ']':
			if c != closers[len(closers)-1] {
				return i, fmt.Errorf("invalid JSON: found %q where %q should close", c, closers[len(closers)-1])
			}
			if closers = closers[:len(closers)-1]; len(closers) == 0 {
				return i + 1, nil
			}
		}
		previous = c
	}
	return start, ErrCutShort
}

func valueMayFollow(previous, closer byte) bool {
	return previous == ':' || previous == '[' || previous == ',' && closer == ']'
}

// endOfString returns the index of the quote that closes the one at open.
func (w *window) endOfString(open, limit int) (int, error) {
	quote := w.data[open]
	for i := open + 1; w.has(i); {
		if i > limit {
			return open, ErrTooLarge
		}
		text, _, closed := bytes.Cut(w.data[i:], []byte{quote})
		if bytes.IndexByte(text, '\n') >= 0 {
			return open, errors.New("invalid JSON: the line ends inside a string")
		}
		if i += len(text); !closed {
			continue
		}
		escapes := 0
		for w.data[i-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return i, nil
		}
		i++
	}
	return open, ErrCutShort
}
