package dialect

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tracewarden/tracewarden/trajectory/internal/chat"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// Indexed splits attributes named prefix.N.rest into one set for each N, in
// order, keyed by rest.
func (a Attributes) Indexed(prefix string) []Attributes {
	groups := map[int]Attributes{}
	for key, value := range a {
		if tail, ok := strings.CutPrefix(key, prefix); ok && strings.HasPrefix(tail, ".") {
			number, rest, _ := strings.Cut(tail[1:], ".")
			if n, err := strconv.Atoi(number); err == nil {
				if groups[n] == nil {
					groups[n] = Attributes{}
				}
				groups[n][rest] = value
			}
		}
	}
	ordered := make([]Attributes, 0, len(groups))
	for _, n := range slices.Sorted(maps.Keys(groups)) {
		ordered = append(ordered, groups[n])
	}
	return ordered
}

// flattenedMessages lists messages that are spread over numbered attributes.
// Those are the first to be lost when a span overruns the SDK's limit.
func (s *Span) flattenedMessages(prefix string, parse func(Attributes) chat.Message) chat.List {
	groups := s.Indexed(prefix)
	if len(groups) == 0 {
		return chat.List{}
	}
	list := chat.List{Capture: facts.Full, Len: len(groups), At: func(i int) chat.Message { return parse(groups[i]) }}
	if s.Facts.Dropped {
		list.Capture = facts.Truncated
	}
	return list
}
