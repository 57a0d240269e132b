package jsonstream

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/text/textfile"
)

// validate returns data as valid JSON, or the index and cause of its damage.
func validate(data []byte) (text string, at int, err error) {
	text = string(textfile.ValidUTF8(data))
	if gjson.Valid(text) {
		return text, 0, nil
	}
	if text = fromLiteral(text); gjson.Valid(text) {
		return text, 0, nil
	}
	err = json.Unmarshal(data, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at = max(0, int(syntax.Offset)-1)
	}
	return "", at, fmt.Errorf("invalid JSON: %w", err)
}

// cutMark ends a value that Node.js did not print whole.
const cutMark = "[truncated]"

var (
	word       = regexp.MustCompile(`^[-+\w$.]+`)
	moreText   = regexp.MustCompile(`^\.\.\. \d+ more characters?`)
	moreNested = regexp.MustCompile(`^(\.\.\. \d+ more items?|\[(Object|Array|[A-Z]\w+)\])`)
	className  = regexp.MustCompile(`^([A-Z]\w*(\(\d+\))?|\[Object: null prototype\]) [{\[]`)

	// JSON has no NaN or infinity, so these become the strings that OTLP uses.
	constants = map[string]string{
		"undefined": "null", "None": "null", "True": "true", "False": "false",
		"NaN": `"NaN"`, "Infinity": `"Infinity"`, "-Infinity": `"-Infinity"`,
	}
)

// fromLiteral rewrites as JSON what Node.js and Python print for an object: bare
// keys, other quotes and constants, and also trailing commas. The rest passes
// through, so damage is still damage.
func fromLiteral(text string) string {
	var out strings.Builder
	for text != "" {
		token, length := nextToken(text)
		out.WriteString(token)
		text = text[length:]
	}
	return out.String()
}

func nextToken(text string) (token string, length int) {
	switch c := text[0]; {
	case strings.IndexByte(whitespace+"{}]:", c) >= 0:
		return text[:1], 1
	case isQuote(c):
		return stringToken(text)
	case c == ',':
		if rest := strings.TrimLeft(text[1:], whitespace); rest != "" && (rest[0] == '}' || rest[0] == ']') {
			return "", 1
		}
		return ",", 1
	case strings.HasPrefix(text, "=>"):
		return ":", 2
	case strings.HasPrefix(text, "[True]"), strings.HasPrefix(text, "[False]"), strings.HasPrefix(text, "[None]"):
		return "[", 1
	}
	// The patterns are short, and matching costs more on a long text.
	head := text[:min(len(text), 128)]
	if match := className.FindString(head); match != "" {
		return "", len(match) - 1
	}
	if match := moreNested.FindString(head); match != "" {
		return `"` + cutMark + `"`, len(match)
	}
	match := word.FindString(head)
	switch {
	case match == "":
		return text[:1], 1
	case strings.HasPrefix(text[len(match):], ":"):
		return `"` + match + `"`, len(match)
	case constants[match] != "":
		return constants[match], len(match)
	}
	return match, len(match)
}

func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

// stringToken reads a string, or several joined by plus signs.
func stringToken(text string) (token string, length int) {
	out := []byte{'"'}
	rest := text
	for {
		var closed bool
		if out, rest, closed = appendString(out, rest); !closed {
			return string(out), len(text)
		}
		next, joined := strings.CutPrefix(rest, " +")
		if next = strings.TrimLeft(next, whitespace); !joined || next == "" || !isQuote(next[0]) {
			break
		}
		rest = next
	}
	if strings.HasPrefix(rest, "...") {
		if match := moreText.FindString(rest); match != "" {
			out, rest = append(out, cutMark...), rest[len(match):]
		}
	}
	return string(append(out, '"')), len(text) - len(rest)
}

// appendString adds the inside of the string that text starts with, in JSON's escapes.
func appendString(out []byte, text string) (_ []byte, rest string, closed bool) {
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == text[0]:
			return out, text[i+1:], true
		case c == '"':
			out = append(out, `\"`...)
		case c != '\\' || i+1 == len(text):
			out = append(out, c)
		default:
			i++
			switch escaped := text[i]; escaped {
			case '\'', '`':
				out = append(out, escaped)
			case 'x':
				out = append(out, `\u00`...)
			case 'U':
				if r, _, tail, err := strconv.UnquoteChar(text[i-1:], 0); err == nil {
					out, i = append(out, string(r)...), len(text)-len(tail)-1
					continue
				}
				fallthrough
			default:
				out = append(out, '\\', escaped)
			}
		}
	}
	return out, "", false
}
