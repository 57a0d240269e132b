package export

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// maxSortedKeys keeps filling a pcommon.Map quick: it searches on every Put.
const maxSortedKeys = 5000

// fieldReader reads ids and times, and keeps the first error.
type fieldReader struct{ err error }

func (r *fieldReader) id(value gjson.Result, size int) []byte {
	id, err := parseID(value.String(), size)
	r.err = cmp.Or(r.err, err)
	return id
}

func (r *fieldReader) traceID(value gjson.Result) pcommon.TraceID {
	return pcommon.TraceID(r.id(value, traceIDBytes))
}

func (r *fieldReader) spanID(value gjson.Result) pcommon.SpanID {
	return pcommon.SpanID(r.id(value, spanIDBytes))
}

// time reads RFC 3339 text, microseconds, or Node.js's [seconds, nanoseconds].
func (r *fieldReader) time(value gjson.Result) pcommon.Timestamp {
	if value.Type == gjson.Null {
		return 0
	}
	if value.IsArray() {
		return pcommon.Timestamp(value.Get("0").Uint()*1e9 + value.Get("1").Uint())
	}
	if micros, err := strconv.ParseFloat(value.String(), 64); err == nil && micros >= 0 && micros < math.MaxInt64/1e3 {
		whole, fraction := math.Modf(micros)
		return pcommon.Timestamp(uint64(whole)*1e3 + uint64(math.Round(fraction*1e3)))
	}
	t, err := time.Parse(time.RFC3339Nano, value.String())
	if err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("%.48q is not a time", value.String()))
	}
	if t.Unix() < 0 { // Go prints an unset time as the year 1
		return 0
	}
	return pcommon.NewTimestampFromTime(t)
}

// putAttributes reads a JSON object, or the Go SDK's list of typed pairs.
func putAttributes(attributes pcommon.Map, source gjson.Result) {
	fill(attributes, rawMap(source))
}

// fill sorts the keys, so that a file gives the same bytes every time.
func fill(attributes pcommon.Map, raw map[string]any) {
	if len(raw) > maxSortedKeys {
		_ = attributes.FromRaw(raw) // rawValue makes only the types it takes
		return
	}
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		setValue(attributes.PutEmpty(key), raw[key])
	}
}

func setValue(value pcommon.Value, raw any) {
	switch raw := raw.(type) {
	case map[string]any:
		fill(value.SetEmptyMap(), raw)
	case []any:
		items := value.SetEmptySlice()
		for _, item := range raw {
			setValue(items.AppendEmpty(), item)
		}
	default:
		_ = value.FromRaw(raw)
	}
}

func rawMap(source gjson.Result) map[string]any {
	raw := map[string]any{}
	if source.IsArray() {
		for _, pair := range source.Array() {
			raw[pair.Get("Key").Str] = typedValue(pair.Get("Value"))
		}
		return raw
	}
	for key, value := range source.Map() {
		raw[key] = rawValue(value)
	}
	return raw
}

func rawValue(value gjson.Result) any {
	switch {
	case value.IsObject():
		return rawMap(value)
	case value.IsArray():
		return rawList(value, rawValue)
	case value.Type == gjson.Number:
		if n, err := strconv.ParseInt(value.Raw, 10, 64); err == nil {
			return n
		}
	}
	return value.Value()
}

func rawList(list gjson.Result, convert func(gjson.Result) any) []any {
	items := []any{}
	for _, item := range list.Array() {
		items = append(items, convert(item))
	}
	return items
}

// typedValue reads the Go SDK's {"Type": …, "Value": …}.
func typedValue(typed gjson.Result) any {
	switch value := typed.Get("Value"); strings.ToUpper(typed.Get("Type").Str) {
	case "MAP":
		return rawMap(value)
	case "SLICE":
		return rawList(value, typedValue)
	case "FLOAT64":
		return value.Float()
	case "FLOAT64SLICE":
		return rawList(value, func(item gjson.Result) any { return item.Float() })
	default:
		return rawValue(value)
	}
}

func spanKind(name string) ptrace.SpanKind {
	for kind := ptrace.SpanKindInternal; kind <= ptrace.SpanKindConsumer; kind++ {
		if strings.EqualFold(strings.TrimPrefix(name, "SpanKind."), kind.String()) {
			return kind
		}
	}
	return ptrace.SpanKindUnspecified
}

// statusCode reads a name, or the number that OTLP and JavaScript share.
func statusCode(name string) ptrace.StatusCode {
	switch strings.ToUpper(strings.TrimPrefix(name, "StatusCode.")) {
	case "OK", "1":
		return ptrace.StatusCodeOk
	case "ERROR", "2":
		return ptrace.StatusCodeError
	}
	return ptrace.StatusCodeUnset
}
