package jsonvalue

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// Value is JSON to look into many times. The text is scanned once, and a string
// is decoded only when it is asked for. The zero Value is one that is absent.
//
// Of broken JSON, such as a value cut short, it gives what gjson can make out.
// A Value serves one goroutine.
type Value struct {
	*document
	at int32
}

// document is valid JSON with its tokens, or else one loose value.
type document struct {
	text        string
	tokens      []token
	escapedKeys bool
	loose       *loose
}

type loose struct {
	gjson.Result
	fields map[string]gjson.Result
}

var scanners = sync.Pool{New: func() any { return &scanner{noting: true} }}

// Parse reads a text. What nests beyond MaxDepth is absent.
func Parse(text string) Value {
	if v := ParseValid(text); v.Exists() || text == "" || TooDeep(text) {
		return v
	}
	return loosely(gjson.Parse(text))
}

// ParseValid is Parse for which broken JSON is absent too.
func ParseValid(text string) (v Value) {
	if text == "" || len(text) > math.MaxInt32 {
		return v
	}
	s := scanners.Get().(*scanner)
	s.text, s.tokens, s.escapedKeys = text, s.tokens[:0], false
	if s.scan() {
		v.document = &document{text: text, tokens: slices.Clone(s.tokens), escapedKeys: s.escapedKeys}
		if v.IsObject() || v.IsArray() {
			v.tokens[0].end = int32(len(text)) // as in gjson, it keeps the space after it
		}
	}
	s.text = ""
	scanners.Put(s)
	return v
}

// ParseObject is absent unless the text is a whole JSON object.
func ParseObject(text string) Value {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "{") {
		return ParseValid(text)
	}
	return Value{}
}

func loosely(result gjson.Result) Value {
	if !result.Exists() {
		return Value{}
	}
	return Value{document: &document{text: result.Raw, loose: &loose{Result: result}}}
}

// Exists reports whether there is a value, if only null.
func (v Value) Exists() bool { return v.document != nil }

// Whole reports whether the value is valid JSON.
func (v Value) Whole() bool { return v.Exists() && (v.loose == nil || Valid(v.text)) }

// Raw is the value's JSON.
func (v Value) Raw() string {
	if !v.Exists() {
		return ""
	}
	if v.loose != nil {
		return v.text
	}
	return v.text[v.tokens[v.at].start:v.tokens[v.at].end]
}

// opener is the value's first byte, which tells its type. An absent value is null.
func (v Value) opener() byte {
	if raw := v.Raw(); raw != "" {
		return raw[0]
	}
	return 'n'
}

// IsNull reports a value that is null or absent.
func (v Value) IsNull() bool { return v.opener() == 'n' }

// IsString reports a string.
func (v Value) IsString() bool { return v.opener() == '"' }

// IsObject reports an object.
func (v Value) IsObject() bool { return v.opener() == '{' }

// IsArray reports an array.
func (v Value) IsArray() bool { return v.opener() == '[' }

// Str is a string's content, and empty for any other value.
func (v Value) Str() string {
	switch raw := v.Raw(); {
	case raw == "" || raw[0] != '"':
		return ""
	case v.loose != nil:
		return v.loose.Str
	default:
		return unescape(raw[1 : len(raw)-1])
	}
}

// Text is a string's content, any other value's JSON, and empty for null.
func (v Value) Text() string {
	if v.IsString() || v.IsNull() {
		return v.Str()
	}
	return v.Raw()
}

// Bool accepts true, its spellings in a string, and any number but 0.
func (v Value) Bool() bool { return v.Exists() && gjson.Parse(v.Raw()).Bool() }
