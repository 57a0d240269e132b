// Package yamlspec reads YAML that people write by hand. It refuses unknown
// keys, and reports every mistake with its file, line and column.
package yamlspec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tracewarden/tracewarden/internal/text/textfile"
)

// MaxFileSize is the largest file that is read.
const MaxFileSize = 8 << 20

// Parse returns the documents of a file. Mistakes in it, and any that its
// values report later, are added to problems.
func Parse(name string, content io.Reader, problems *Problems) []Value {
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(content), MaxFileSize+1))
	if err == nil && len(text) > MaxFileSize {
		err = fmt.Errorf("the file is over the limit of %d MiB", MaxFileSize>>20)
	}
	if err != nil {
		*problems = append(*problems, Problem{File: name, Message: err.Error()})
		return nil
	}
	text = Tidy(text)
	var documents []Value
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if err == nil {
			// This finds repeated keys, and aliases that loop or multiply.
			err = document.Decode(new(any))
		}
		if errors.Is(err, io.EOF) {
			return documents
		}
		if err != nil {
			*problems = append(*problems, syntaxProblem(name, string(text), err))
			return documents
		}
		if root := (Value{node: document.Content[0], file: name, problems: problems}); !root.IsNull() {
			documents = append(documents, root)
		}
	}
}

var (
	codeFence = regexp.MustCompile("(?m)^```.*$")
	// The layout of a line runs up to the start of its value.
	lineLayout = regexp.MustCompile(`(?m)^[ \x{A0}-]*(?:\w+:[ \x{A0}]+)?`)
)

// Tidy undoes what copying from a web page or a chat does to YAML, and keeps its line numbers.
func Tidy(text []byte) []byte {
	text = codeFence.ReplaceAll(textfile.ValidUTF8(text), nil)
	if !bytes.Contains(text, []byte("\u00A0")) {
		return text
	}
	return lineLayout.ReplaceAllFunc(text, func(layout []byte) []byte { return bytes.ReplaceAll(layout, []byte("\u00A0"), []byte(" ")) })
}

var (
	errorLine = regexp.MustCompile(`(?s)^yaml: (?:unmarshal errors:\s*)?(?:line (\d+): )?(.*)`)
	bareStar  = regexp.MustCompile(`(?m)^[^#\n]*[:\[,-] *\*`)
	tabIndent = regexp.MustCompile(`(?m)^ *\t`)
)

func syntaxProblem(file, text string, err error) Problem {
	problem := Problem{File: file, Message: err.Error()}
	if match := errorLine.FindStringSubmatch(err.Error()); match != nil {
		problem.Line, _ = strconv.Atoi(match[1])
		problem.Message = "invalid YAML: " + strings.Join(strings.Fields(match[2]), " ")
	}
	hint := func(at []int, advice string) {
		if at != nil {
			problem.Line = strings.Count(text[:at[1]], "\n") + 1
			problem.Message += " (" + advice + ")"
		}
	}
	switch {
	case strings.Contains(problem.Message, "unknown anchor"), strings.Contains(problem.Message, "alphabetic or numeric"):
		hint(bareStar.FindStringIndex(text), `a pattern that starts with * needs quotes, as in "*_delete"`)
	case strings.Contains(problem.Message, "cannot start any token"), strings.Contains(problem.Message, "tab character"):
		hint(tabIndent.FindStringIndex(text), "indent with spaces, not tabs")
	}
	problem.Line = max(problem.Line, 1)
	return problem
}
