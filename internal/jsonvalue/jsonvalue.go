// Package jsonvalue checks and compares the JSON that agents put in strings.
package jsonvalue

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// MaxDepth is the deepest nesting that counts as JSON. Anything deeper is text.
const MaxDepth = 200

// Valid reports whether s is one whole JSON value within MaxDepth.
func Valid(s string) bool {
	return !TooDeep(s) && gjson.Valid(s)
}

// TooDeep reports whether s nests beyond MaxDepth. Code that recurses over
// untrusted JSON must ask first.
func TooDeep(s string) bool {
	if strings.Count(s, "[")+strings.Count(s, "{") <= MaxDepth {
		return false
	}
	depth, inString := 0, false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			if depth++; depth > MaxDepth {
				return true
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return false
}

// Object parses s if it is a whole JSON object.
func Object(s string) (gjson.Result, bool) {
	s = strings.TrimSpace(s)
	if !strings.HasPrefix(s, "{") || !Valid(s) {
		return gjson.Result{}, false
	}
	return gjson.Parse(s), true
}

// Text is a string's content, any other value's JSON, and empty for null.
func Text(value gjson.Result) string {
	switch value.Type {
	case gjson.String:
		return value.Str
	case gjson.Null:
		return ""
	default:
		return value.Raw
	}
}

// Unquote removes one layer of JSON string encoding, if s has one.
func Unquote(s string) string {
	if strings.HasPrefix(s, `"`) && Valid(s) {
		return gjson.Parse(s).Str
	}
	return s
}

// First is the value at the first of the paths that holds anything but null.
func First(value gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if found := value.Get(path); found.Type != gjson.Null {
			return found
		}
	}
	return gjson.Result{}
}

// Canonical rewrites JSON so that equal values are equal strings, whatever
// their spacing, key order and way of writing numbers. Other text is unchanged.
func Canonical(s string) string {
	if !Valid(s) {
		return s
	}
	return canonical(gjson.Parse(s))
}

func canonical(value gjson.Result) string {
	var members []string
	switch {
	case value.IsObject():
		for key, member := range value.ForEach {
			members = append(members, canonical(key)+":"+canonical(member))
		}
		slices.Sort(members)
		return "{" + strings.Join(members, ",") + "}"
	case value.IsArray():
		for _, member := range value.ForEach {
			members = append(members, canonical(member))
		}
		return "[" + strings.Join(members, ",") + "]"
	case value.Type == gjson.String && strings.Contains(value.Raw, `\`):
		return Quote(value.Str)
	case value.Type == gjson.Number && strings.ContainsAny(value.Raw, ".eE"):
		return strconv.FormatFloat(value.Num, 'f', -1, 64)
	default:
		return value.Raw
	}
}

// Quote is a text as a JSON string.
func Quote(s string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return strings.TrimSuffix(quoted.String(), "\n")
}
