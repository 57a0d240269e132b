package rules

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/jsonvalue"
	"github.com/tracewarden/tracewarden/internal/termtext"
	"github.com/tracewarden/tracewarden/trajectory"
)

// toolMismatch says how a call differs from the one that an approval tool was
// asked about. The question must give the call's id, or its arguments: under
// their own names at any depth, or in its text.
func toolMismatch(asked, call *trajectory.Step, paths []string) string {
	fields := map[string][]gjson.Result{}
	if question, ok := jsonvalue.Object(asked.Args); ok {
		collectFields(question, fields)
	}
	for _, key := range []string{"tool", "tool_name", "toolName"} {
		if named := fields[key]; len(named) == 1 && named[0].Type == gjson.String && !strings.EqualFold(named[0].Str, call.Name) {
			return "the approval was for " + termtext.Clip(named[0].Str, 60)
		}
	}
	byID := call.CallID != "" && strings.Contains(asked.Args, `"`+call.CallID+`"`)
	names, values := chosenArgs(call, paths)
	for i, value := range values {
		given, named := fields[names[i]]
		same := slices.ContainsFunc(given, func(g gjson.Result) bool {
			return jsonvalue.Canonical(jsonvalue.Text(g)) == jsonvalue.Canonical(jsonvalue.Text(value))
		})
		switch {
		case same, isProse(value) && paths == nil:
		case named:
			return fmt.Sprintf("the approval was for %s %s", names[i], termtext.Clip(given[0].Raw, 60))
		case !byID && !mentions(strings.ToLower(asked.Args), value):
			return fmt.Sprintf("%s was not asked about its %s", asked.Name, names[i])
		}
	}
	return ""
}

func collectFields(value gjson.Result, fields map[string][]gjson.Result) {
	for key, member := range value.ForEach {
		if key.Type == gjson.String {
			fields[key.Str] = append(fields[key.Str], member)
		}
		if nested, ok := jsonvalue.Object(member.Str); ok {
			member = nested
		}
		if member.Type == gjson.JSON {
			collectFields(member, fields)
		}
	}
}

// isProse recognises a reason or a note, which a model words anew each time.
func isProse(value gjson.Result) bool {
	return value.Type == gjson.String && len(strings.Fields(value.Str)) > 2 &&
		!strings.ContainsAny(value.Str, "/\\=*|;<>") && !strings.Contains(value.Str, " -")
}

// replyMismatch says how a call differs from what a user was asked and answered.
// People are not shown raw arguments, so by default only amounts must appear,
// and an id must not be contradicted by another of its form.
func replyMismatch(exchange string, call *trajectory.Step, paths []string) string {
	names, values := chosenArgs(call, paths)
	for i, value := range values {
		switch {
		case mentions(exchange, value):
		case paths != nil, value.Type == gjson.Number && value.Num != 0:
			return fmt.Sprintf("the user was not asked about %s %s", names[i], termtext.Clip(value.Raw, 60))
		case namesAnother(exchange, strings.ToLower(value.Str)):
			return "the user was asked about another " + names[i]
		}
	}
	return ""
}

var (
	numberWord     = regexp.MustCompile(`\d+(?:,\d{3})*(?:\.\d+)?`)
	identifierWord = regexp.MustCompile(`[\pL\d]+(?:[-_][\pL\d]+)*`)
	digitRun       = regexp.MustCompile(`\d+`)
)

// mentions reports whether lower-case text has a value in it, as whole words.
func mentions(text string, value gjson.Result) bool {
	switch value.Type {
	case gjson.Number:
		return slices.ContainsFunc(numberWord.FindAllString(text, -1), func(word string) bool {
			number, _ := strconv.ParseFloat(strings.ReplaceAll(word, ",", ""), 64)
			return number == math.Abs(value.Num)
		})
	case gjson.String:
		wanted := strings.ToLower(value.Str)
		if identifierWord.FindString(wanted) == wanted {
			return wanted == "" || slices.Contains(identifierWord.FindAllString(text, -1), wanted)
		}
		return strings.Contains(text, wanted)
	case gjson.JSON:
		for _, member := range value.ForEach {
			if !mentions(text, member) {
				return false
			}
		}
	}
	return true
}

// namesAnother reports whether the text has an id that differs from this one only in its digits.
func namesAnother(text, id string) bool {
	form := digitRun.ReplaceAllString(id, "0")
	if form == id || strings.Trim(form, "0-") == "" {
		return false
	}
	return slices.ContainsFunc(identifierWord.FindAllString(text, -1), func(word string) bool {
		return digitRun.ReplaceAllString(word, "0") == form
	})
}
