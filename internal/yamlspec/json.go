package yamlspec

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// JSON is the value as JSON, or empty if it is absent. What JSON has no type
// for, such as a date or a code with a leading zero, stays text as written.
func (v Value) JSON() string {
	var members []string
	switch {
	case v.node == nil:
		return ""
	case v.IsMap():
		for _, entry := range v.Entries() {
			members = append(members, quote(entry.key)+":"+entry.JSON())
		}
		return "{" + strings.Join(members, ",") + "}"
	case v.node.Kind == yaml.SequenceNode:
		for _, item := range v.List() {
			members = append(members, item.JSON())
		}
		return "[" + strings.Join(members, ",") + "]"
	case v.IsNull():
		return "null"
	case v.IsBool():
		return strings.ToLower(v.node.Value)
	case (v.node.ShortTag() == "!!int" || v.node.ShortTag() == "!!float") && json.Valid([]byte(v.node.Value)):
		return v.node.Value
	default:
		return quote(v.node.Value)
	}
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSpace(quoted.String())
}
