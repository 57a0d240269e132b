package dialect

import (
	"regexp"
	"strings"

	"github.com/tracewarden/tracewarden/internal/jsonvalue"
)

const pythonString = `(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`

var (
	pythonToken     = regexp.MustCompile(pythonString + `|\b(?:True|False|None)\b`)
	pythonConstants = map[string]string{"True": "true", "False": "false", "None": "null"}
	pythonEscapes   = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `\'`, `'`, `"`, `\"`, `\x`, `\u00`)
)

// parsePython reads the value that text starts with, be it JSON or Python's
// repr of plain data.
func parsePython(text string) jsonvalue.Value {
	text = pythonToken.ReplaceAllStringFunc(text, func(token string) string {
		if constant, ok := pythonConstants[token]; ok {
			return constant
		}
		return `"` + pythonEscapes.Replace(token[1:len(token)-1]) + `"`
	})
	return jsonvalue.Parse(text)
}
