package collectorconfig

import (
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tracewarden/tracewarden/internal/chdsn"
)

var secretKey = regexp.MustCompile(`(?i)(?:password|secret|token|_pem|api[_-]?key|::headers::.*)$`)

// Print writes the configuration as YAML that --config takes, with secrets masked.
func (c *Config) Print(out io.Writer) error {
	masked := mapStrings(c.ToStringMap(), "", func(key, value string) string {
		if secretKey.MatchString(key) {
			return "[redacted]"
		}
		return escapeReferences(key, chdsn.Redact(value))
	})
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(masked); err != nil {
		return err
	}
	return encoder.Close()
}

// escapeReferences keeps the Collector from expanding a $ in a finished value.
func escapeReferences(_, value string) string { return strings.ReplaceAll(value, "$", "$$") }

// mapStrings copies plain data, changing each string. key is the path to value.
func mapStrings(value any, key string, change func(key, value string) string) any {
	switch value := value.(type) {
	case string:
		return change(key, value)
	case []string:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = change(key, item)
		}
		return items
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mapStrings(item, key, change)
		}
		return items
	case map[string]any:
		entries := make(map[string]any, len(value))
		for name, entry := range value {
			entries[name] = mapStrings(entry, key+"::"+name, change)
		}
		return entries
	default:
		return value
	}
}
