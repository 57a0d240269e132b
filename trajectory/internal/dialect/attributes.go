package dialect

import (
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/tracewarden/tracewarden/internal/jsonvalue"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// maxFigure is beyond any real count or cost, and keeps sums from overflowing.
const maxFigure = 1e12

// Attributes reads values whatever type the sender gave them. Each method
// takes the first of its keys that is present.
type Attributes map[string]pcommon.Value

func (a Attributes) load(from pcommon.Map) Attributes {
	clear(a)
	for key, value := range from.All() {
		if value.Type() != pcommon.ValueTypeEmpty {
			a[key] = value
		}
	}
	return a
}

// Has reports whether any of the keys is present.
func (a Attributes) Has(keys ...string) bool {
	_, ok := a.find(keys)
	return ok
}

// Str is a name or an id. It passes over empty values.
func (a Attributes) Str(keys ...string) string {
	for _, key := range keys {
		if value, ok := a[key]; ok {
			if text := asText(value); text != "" {
				return text
			}
		}
	}
	return ""
}

// Text is content. A structured value becomes JSON.
func (a Attributes) Text(keys ...string) facts.Text {
	if value, ok := a.find(keys); ok {
		return facts.NewText(asText(value))
	}
	return facts.Text{}
}

// Args is a tool call's arguments.
func (a Attributes) Args(keys ...string) facts.Text {
	if value, ok := a.find(keys); ok {
		return facts.NewArgs(asText(value))
	}
	return facts.Text{}
}

// JSON is a value to look into. It is empty if absent or too deeply nested.
func (a Attributes) JSON(keys ...string) gjson.Result {
	if text := a.Str(keys...); !jsonvalue.TooDeep(text) {
		return gjson.Parse(text)
	}
	return gjson.Result{}
}

// Bool accepts a boolean or its spelling.
func (a Attributes) Bool(keys ...string) bool {
	value, _ := strconv.ParseBool(a.Str(keys...))
	return value
}

// Number is a figure, or nil if absent, negative or absurd.
func (a Attributes) Number(keys ...string) *float64 {
	return parseFigure(a.Str(keys...))
}

// Count is a whole Number.
func (a Attributes) Count(keys ...string) *int64 {
	return wholeFigure(a.Number(keys...))
}

// prefixed looks keys up among the attributes that have a prefix.
func (a Attributes) prefixed(prefix string) func(key string) string {
	return func(key string) string { return a.Str(prefix + key) }
}

// within looks keys up in an attribute that holds a JSON object.
func (a Attributes) within(attribute string) func(key string) string {
	object := a.JSON(attribute)
	return func(key string) string { return jsonvalue.Text(object.Get(key)) }
}

func (a Attributes) find(keys []string) (pcommon.Value, bool) {
	for _, key := range keys {
		if value, ok := a[key]; ok {
			return value, true
		}
	}
	return pcommon.Value{}, false
}

func parseFigure(text string) *float64 {
	if text == "" {
		return nil
	}
	figure, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(figure) || figure < 0 || figure > maxFigure {
		return nil
	}
	return &figure
}

func wholeFigure(figure *float64) *int64 {
	if figure == nil {
		return nil
	}
	return new(int64(*figure))
}

// countAt is the count at the first of the paths in a JSON value.
func countAt(value gjson.Result, paths ...string) *int64 {
	return wholeFigure(parseFigure(jsonvalue.Text(jsonvalue.First(value, paths...))))
}

func asText(value pcommon.Value) string {
	if value.Type() == pcommon.ValueTypeBytes {
		return validText(string(value.Bytes().AsRaw()))
	}
	return validText(value.AsString())
}

func validText(s string) string {
	return strings.ToValidUTF8(s, "\uFFFD")
}
