package dialect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tracewarden/tracewarden/trajectory/internal/chat"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// Indexed splits attributes named prefix.N.rest into one set for each N, in
// order, keyed by rest.
func (a *Attributes) Indexed(prefix string) []Attributes {
	type member struct {
		n, entry int
		rest     string
	}
	members := make([]member, 0, 32)
	for i := range a.entries {
		if key := a.entries[i].key; len(key) > len(prefix) && key[len(prefix)] == '.' && strings.HasPrefix(key, prefix) {
			number, rest, _ := strings.Cut(key[len(prefix)+1:], ".")
			if n, err := strconv.Atoi(number); err == nil {
				members = append(members, member{n, i, rest})
			}
		}
	}
	if len(members) == 0 {
		return nil
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Or(cmp.Compare(a.n, b.n), cmp.Compare(a.entry, b.entry)) })
	groups := make([]Attributes, 0, min(len(members)-1, max(0, members[len(members)-1].n))+1)
	entries := make([]attribute, len(members))
	for i, m := range members {
		if i == 0 || m.n != members[i-1].n {
			groups = append(groups, Attributes{entries: entries[i:i], parser: a.parser})
		}
		groups[len(groups)-1].add(m.rest, a.entries[m.entry].value)
	}
	return groups
}

// flattenedMessages lists messages that are spread over numbered attributes.
// Those are the first to be lost when a span overruns the SDK's limit.
func (s *Span) flattenedMessages(prefix string, parse func(*Attributes) chat.Message) chat.List {
	groups := s.Indexed(prefix)
	if len(groups) == 0 {
		return chat.List{}
	}
	list := chat.List{Capture: facts.Full, Len: len(groups), At: func(i int) chat.Message { return parse(&groups[i]) }}
	if s.Facts.Dropped {
		list.Capture = facts.Truncated
	}
	return list
}
