package trajectory

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/identifier"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// describeSetup fills in what the outermost agent's first model call was given.
func describeSetup(task *Task, t *tree) {
	task.ToolSchemas, task.GivenIDs = toolSchemas(t), givenIDs(t)
	var first *node
	// A call that failed names the model as it was asked for, not as it answered.
	rank := func(n *node) int { return 2*trueFirst(n.agent == task.Agent, true) + trueFirst(!n.Failed, true) }
	for _, n := range t.nodes {
		if n.is(facts.KindModel) && !n.delegated && (first == nil || rank(n) < rank(first)) {
			first = n
		}
	}
	if first == nil {
		return
	}
	if !first.Setup.NoModel {
		task.Model = first.Name
	}
	// Some frameworks record the set-up only on the run around the call.
	var setup facts.Setup
	for n := first; n != nil && (n == first || n.agent == first.agent); n = n.around {
		setup.Fill(n.Setup)
	}
	task.PromptHash, task.ToolSetHash = shortHash(setup.Prompt), shortHash(setup.Tools)
}

func givenIDs(t *tree) []string {
	given := map[uint32]bool{}
	recalled := false
	for _, n := range t.nodes {
		ids := n.Setup.IDs
		// The history of any later prompt is in the task itself.
		if n.is(facts.KindModel) && !recalled {
			ids, recalled = slices.Concat(ids, n.Prompt.EarlierIDs), true
		}
		for _, id := range ids {
			given[id] = true
		}
	}
	var ids []string
	for _, id := range slices.Sorted(maps.Keys(given)) {
		ids = append(ids, identifier.FormatHash(id))
	}
	return ids
}

func shortHash(hash uint64) string {
	if hash == 0 {
		return ""
	}
	return fmt.Sprintf("%08x", hash>>32)
}

// maxSchemaVariants is how many different schemas one tool's name may have in a task.
const maxSchemaVariants = 16

// toolSchemas gives a name that agents define differently a schema that any of theirs satisfies.
func toolSchemas(t *tree) map[string]string {
	variants := map[string][]string{}
	for _, n := range t.nodes {
		for _, pair := range n.Setup.Schemas {
			name, schema := pair.Key, pair.Value
			if known := variants[name]; len(known) <= maxSchemaVariants && !slices.Contains(known, schema) {
				variants[name] = append(known, schema)
			}
		}
	}
	if len(variants) == 0 {
		return nil
	}
	schemas := make(map[string]string, len(variants))
	for name, known := range variants {
		if len(known) == 1 {
			schemas[name] = known[0]
		} else if len(known) <= maxSchemaVariants {
			schemas[name] = anyOf(known)
		}
	}
	return schemas
}

func anyOf(schemas []string) string {
	for i, schema := range schemas {
		// With an id of its own, a schema's references still lead into it.
		if members, ok := strings.CutPrefix(schema, "{"); ok && strings.Contains(schema, `"$ref"`) {
			schemas[i] = fmt.Sprintf(`{"$id":"urn:variant:%d",%s`, i, members)
		}
	}
	return `{"anyOf":[` + strings.Join(schemas, ",") + `]}`
}
