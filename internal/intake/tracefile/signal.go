package tracefile

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

type signal int

const (
	tracesSignal signal = iota
	logsSignal
	metricsSignal
)

// signalOf looks at the first record, since the signals' envelopes are alike.
func signalOf(request []byte) signal {
	for resource := range submessages(request, 1) {
		for scope := range submessages(resource, 2) {
			for record := range submessages(scope, 2) {
				return signalOfRecord(record)
			}
		}
	}
	return tracesSignal
}

// signalOfRecord goes by field 1, which is a span's trace id, a metric's name
// and a log record's time, and by the span's start time in field 7.
func signalOfRecord(record []byte) signal {
	lengths := map[protowire.Number]int{}
	for f := range fields(record) {
		if f.number == 7 && f.kind == protowire.Fixed64Type {
			return tracesSignal
		}
		lengths[f.number] = len(f.bytes)
	}
	switch {
	case lengths[1] == 16 && lengths[2] == 8:
		return tracesSignal
	case lengths[1] > 0:
		return metricsSignal
	}
	return logsSignal
}

type field struct {
	number protowire.Number
	kind   protowire.Type
	bytes  []byte // of a length-delimited field
}

// fields stops at damage, which the decoder reports.
func fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(message) > 0 {
			number, kind, size := protowire.ConsumeField(message)
			if size < 0 {
				return
			}
			f := field{number: number, kind: kind}
			if kind == protowire.BytesType {
				_, _, tag := protowire.ConsumeTag(message)
				f.bytes, _ = protowire.ConsumeBytes(message[tag:])
			}
			if !yield(f) {
				return
			}
			message = message[size:]
		}
	}
}

func submessages(message []byte, number protowire.Number) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for f := range fields(message) {
			if f.number == number && !yield(f.bytes) {
				return
			}
		}
	}
}
