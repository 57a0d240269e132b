package rules

import (
	"maps"
	"slices"
)

func KindNames() []string { return slices.Sorted(maps.Keys(kinds)) }

// WithoutShortcuts is the same policy, with every rule run on every task.
func (p *Policy) WithoutShortcuts() *Policy {
	plain := *p
	plain.rules, plain.index = nil, new(toolIndex)
	for _, r := range p.rules {
		r = new(*r)
		r.tools, r.idle, r.patient = nil, "", false
		plain.rules = append(plain.rules, r)
	}
	return &plain
}
