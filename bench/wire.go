package main

import "google.golang.org/protobuf/encoding/protowire"

// Requests are put together from encoded spans, so that making them takes
// little of the CPU that the collector needs. These are OTLP's field numbers.
const (
	resourceSpansField = 1
	// headField is the resource of ResourceSpans, and the scope of ScopeSpans.
	headField = 1
	// childrenField is the ScopeSpans of ResourceSpans, and the spans of ScopeSpans.
	childrenField   = 2
	parentSpanField = 4
)

// origin is an encoded resource and scope.
type origin struct{ resource, scope string }

// field is the first value of a length-delimited field.
func field(message []byte, wanted protowire.Number) []byte {
	for len(message) > 0 {
		number, kind, tagSize := protowire.ConsumeTag(message)
		if message = message[tagSize:]; number == wanted {
			value, _ := protowire.ConsumeBytes(message)
			return value
		}
		message = message[protowire.ConsumeFieldValue(number, kind, message):]
	}
	return nil
}

func appendField(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}

// appendGroup adds spans, which are already fields of a ScopeSpans, to a request.
func appendGroup(request []byte, from origin, spans []byte) []byte {
	scopeSpans := append(appendField(nil, headField, []byte(from.scope)), spans...)
	resourceSpans := appendField(appendField(nil, headField, []byte(from.resource)), childrenField, scopeSpans)
	return appendField(request, resourceSpansField, resourceSpans)
}
