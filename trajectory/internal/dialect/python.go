package dialect

import (
	"cmp"
	"strings"

	"github.com/tracewarden/tracewarden/internal/text/jsonvalue"
)

const pythonString = `(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`

var (
	pythonConstants = map[string]string{"True": "true", "False": "false", "None": "null"}
	pythonEscapes   = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `\'`, `'`, `"`, `\"`, `\x`, `\u00`)
)

// parsePython reads the value that text starts with, be it JSON or Python's
// repr of plain data.
func parsePython(text string) jsonvalue.Value {
	var converted strings.Builder
	converted.Grow(len(text))
	// A quote that is left open is not tried again before the place where it failed.
	var openUntil [256]int
	for i := 0; i < len(text); {
		c, end := text[i], i+1
		if (c == '\'' || c == '"') && i >= openUntil[c] {
			last, closed := closingQuote(text, i)
			if closed {
				converted.WriteString(`"` + pythonEscapes.Replace(text[i+1:last]) + `"`)
				i = last + 1
				continue
			}
			openUntil[c] = last
		}
		for isWordByte(c) && end < len(text) && isWordByte(text[end]) {
			end++
		}
		word := text[i:end]
		if len(word) >= len("True") {
			word = cmp.Or(pythonConstants[word], word)
		}
		converted.WriteString(word)
		i = end
	}
	return jsonvalue.Parse(converted.String())
}

// closingQuote finds the end of the string that opens at start, or where it breaks off.
func closingQuote(text string, start int) (i int, closed bool) {
	for i = start + 1; i < len(text); i++ {
		if text[i] == text[start] {
			return i, true
		}
		if text[i] == '\\' {
			if i++; i < len(text) && text[i] == '\n' {
				break
			}
		}
	}
	return i, false
}

func isWordByte(c byte) bool { return c == '_' || c-'0' <= 9 || (c|0x20)-'a' <= 'z'-'a' }
