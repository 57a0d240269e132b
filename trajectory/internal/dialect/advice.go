package dialect

import (
	"cmp"
	"slices"
)

// Advice says how to make a framework emit what it does not by default, or what
// someone turned off. Each is a clause that starts with a verb, in lower case
// and with no full stop. Empty leaves it to a less specific dialect.
type Advice struct {
	// Content supplies arguments, outputs and messages.
	Content string
	Session string
	Version string
	Usage   string
	// Limits stops the SDK from dropping attributes or cutting values short.
	Limits string
}

var generalAdvice = Advice{
	Content: "turn content capture on in the instrumentation",
	Session: "set gen_ai.conversation.id or session.id on any span of each run",
	Version: "set OTEL_RESOURCE_ATTRIBUTES=service.version=VERSION",
	Usage:   "have the instrumentation report usage; for OpenAI streams, set stream_options.include_usage",
	Limits:  "set OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=10000 and OTEL_SPAN_EVENT_COUNT_LIMIT=10000, and unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT",
}

// Advise gives the most specific advice that any of the named dialects has.
func Advise(names []string, topic func(Advice) string) string {
	for i := range dialects {
		if d := &dialects[i]; slices.Contains(names, d.Name) && topic(d.Advice) != "" {
			return topic(d.Advice)
		}
	}
	return topic(generalAdvice)
}

// Sort puts dialects' names in order, the most specific first.
func Sort(names []string) {
	place := func(name string) int {
		for i := range dialects {
			if dialects[i].Name == name {
				return i
			}
		}
		return -1
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a, b)) })
}
