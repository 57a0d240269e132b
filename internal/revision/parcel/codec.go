package parcel

import (
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// codec moves fields to or from attributes. One function lists a type's fields
// for both directions, so the two cannot drift apart. Zero values are left out.
type codec struct {
	attributes pcommon.Map
	writing    bool
}

func writeTo(attributes pcommon.Map) codec  { return codec{attributes, true} }
func readFrom(attributes pcommon.Map) codec { return codec{attributes, false} }

// at is the attribute to write a field to or read it from, if there is any work to do.
func (c codec) at(key string, isZero bool, want pcommon.ValueType) (pcommon.Value, bool) {
	if !c.writing {
		value, ok := c.attributes.Get(key)
		return value, ok && value.Type() == want
	}
	if isZero {
		return pcommon.Value{}, false
	}
	return c.attributes.PutEmpty(key), true
}

func text[T ~string](c codec, key string, field *T) {
	if value, ok := c.at(key, *field == "", pcommon.ValueTypeStr); ok && c.writing {
		value.SetStr(string(*field))
	} else if ok {
		*field = T(value.Str())
	}
}

func integer[T ~int | ~int64 | ~uint64](c codec, key string, field *T) {
	if value, ok := c.at(key, *field == 0, pcommon.ValueTypeInt); ok && c.writing {
		value.SetInt(int64(*field))
	} else if ok {
		*field = T(value.Int())
	}
}

func flag(c codec, key string, field *bool) {
	if value, ok := c.at(key, !*field, pcommon.ValueTypeBool); ok && c.writing {
		value.SetBool(true)
	} else if ok {
		*field = value.Bool()
	}
}

func instant(c codec, key string, field *time.Time) {
	if value, ok := c.at(key, field.IsZero(), pcommon.ValueTypeInt); ok && c.writing {
		value.SetInt(field.UnixNano())
	} else if ok {
		*field = time.Unix(0, value.Int()).UTC()
	}
}

func optionalCount(c codec, key string, field **int64) {
	if value, ok := c.at(key, *field == nil, pcommon.ValueTypeInt); ok && c.writing {
		value.SetInt(**field)
	} else if ok {
		*field = new(value.Int())
	}
}

func optionalNumber(c codec, key string, field **float64) {
	if value, ok := c.at(key, *field == nil, pcommon.ValueTypeDouble); ok && c.writing {
		value.SetDouble(**field)
	} else if ok {
		*field = new(value.Double())
	}
}

func data(c codec, key string, field *[]byte) {
	if value, ok := c.at(key, len(*field) == 0, pcommon.ValueTypeBytes); ok && c.writing {
		value.SetEmptyBytes().FromRaw(*field)
	} else if ok {
		*field = value.Bytes().AsRaw()
	}
}

func sequence[T any](c codec, key string, field *[]T, put func(pcommon.Value, *T), get func(pcommon.Value, *T)) {
	if value, ok := c.at(key, len(*field) == 0, pcommon.ValueTypeSlice); ok && c.writing {
		items := value.SetEmptySlice()
		for i := range *field {
			put(items.AppendEmpty(), &(*field)[i])
		}
	} else if ok {
		*field = make([]T, value.Slice().Len())
		for i, item := range value.Slice().All() {
			get(item, &(*field)[i])
		}
	}
}

func texts[T ~string](c codec, key string, field *[]T) {
	sequence(c, key, field, func(v pcommon.Value, s *T) { v.SetStr(string(*s)) }, func(v pcommon.Value, s *T) { *s = T(v.Str()) })
}

func list[T any](c codec, key string, field *[]T, fields func(codec, *T)) {
	sequence(c, key, field,
		func(v pcommon.Value, item *T) { fields(writeTo(v.SetEmptyMap()), item) },
		func(v pcommon.Value, item *T) {
			if v.Type() == pcommon.ValueTypeMap {
				fields(readFrom(v.Map()), item)
			}
		})
}

func dictionary[M ~map[string]V, V any](c codec, key string, field *M, put func(pcommon.Value, V), get func(pcommon.Value) V) {
	if value, ok := c.at(key, len(*field) == 0, pcommon.ValueTypeMap); ok && c.writing {
		entries := value.SetEmptyMap()
		entries.EnsureCapacity(len(*field))
		for name, entry := range *field {
			put(entries.PutEmpty(name), entry)
		}
	} else if ok {
		*field = make(M, value.Map().Len())
		for name, entry := range value.Map().All() {
			(*field)[name] = get(entry)
		}
	}
}

func textMap(c codec, key string, field *map[string]string) {
	dictionary(c, key, field, pcommon.Value.SetStr, pcommon.Value.AsString)
}
