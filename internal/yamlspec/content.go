package yamlspec

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Content is the value as an agent would have sent it: text as it stands, which
// may be blank, and anything else as JSON in the order written.
func (v Value) Content() string {
	switch {
	case v.IsNull():
		return ""
	case v.node.Kind == yaml.ScalarNode:
		return v.node.Value
	default:
		return v.contentJSON()
	}
}

func (v Value) contentJSON() string {
	var members []string
	switch tag := v.node.ShortTag(); {
	case v.IsMap():
		for _, entry := range v.Entries() {
			members = append(members, quoteJSON(entry.key)+":"+entry.contentJSON())
		}
		return "{" + strings.Join(members, ",") + "}"
	case v.node.Kind == yaml.SequenceNode:
		for _, item := range v.List() {
			members = append(members, item.contentJSON())
		}
		return "[" + strings.Join(members, ",") + "]"
	case tag == "!!null":
		return "null"
	case tag == "!!bool":
		return strings.ToLower(v.node.Value)
	case (tag == "!!int" || tag == "!!float") && json.Valid([]byte(v.node.Value)):
		return v.node.Value
	default:
		// Dates, and ids such as 007, stay as they were written.
		return quoteJSON(v.node.Value)
	}
}

func quoteJSON(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(quoted.String(), "\n")
}

// Known lists the values under the allowed keys, in the order written.
func (f Fields) Known() []Value { return f.entries }
