package rules

import (
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/text/glob"
	"github.com/tracewarden/tracewarden/internal/text/yamlspec"
	"github.com/tracewarden/tracewarden/trajectory"
)

// patterns are names or globs. They ignore case.
type patterns []string

func parsePatterns(v yamlspec.Value) patterns {
	var parsed patterns
	for _, item := range v.List() {
		pattern := item.String()
		if err := glob.Check(pattern); err != nil {
			item.Reportf("%v", err)
		}
		parsed = append(parsed, pattern)
	}
	if v.Exists() && len(parsed) == 0 {
		v.Reportf("%s lists nothing, so it would never match", v.Key())
	}
	return parsed
}

// parseArgNames reads patterns for arguments, which may be written as in a condition.
func parseArgNames(v yamlspec.Value) patterns {
	names := parsePatterns(v)
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, "args.")
	}
	return names
}

func (p patterns) match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool { return glob.Match(pattern, name) })
}

// matchCall tries each name that a tool call goes by.
func (p patterns) matchCall(step *trajectory.Step) bool {
	return step.Kind == trajectory.StepKindTool && (p.match(step.Name) || slices.ContainsFunc(step.OtherNames, p.match))
}

// selector picks tool calls, the same way in every kind of rule.
type selector struct {
	tools patterns // nil: any
	where *condition
}

// selectorKeys are a selector's keys, and then a kind's own.
func selectorKeys(more ...string) []string { return append([]string{"tool", "where"}, more...) }

func parseSelector(fields yamlspec.Fields) selector {
	return selector{tools: parsePatterns(fields.Get("tool")), where: parseCondition(fields.Get("where"), stepEnv)}
}

// needSelector is for the kinds that would be absurd over every call by accident.
func needSelector(fields yamlspec.Fields) selector {
	if !fields.Get("where").Exists() {
		fields.Need("tool")
	}
	return parseSelector(fields)
}

// parseNestedSelector reads a selector that may be shortened to its tool.
func parseNestedSelector(v yamlspec.Value) selector {
	if v.IsMap() {
		return needSelector(v.Fields(selectorKeys()...))
	}
	return selector{tools: parsePatterns(v)}
}

func (s selector) isSet() bool { return s.tools != nil || s.where != nil }

// match returns an error if it cannot tell.
func (s selector) match(e *evidence, step *trajectory.Step) (bool, error) {
	if step.Kind != trajectory.StepKindTool || s.tools != nil && !s.tools.matchCall(step) {
		return false, nil
	}
	if s.where == nil {
		return true, nil
	}
	return s.where.holds(e, step)
}
