// Package toolresult reads what a tool's output says about the call: that it
// failed, or that it was stopped before it ran.
package toolresult

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/jsonvalue"
)

// edge is how many bytes at each end of an output are searched. Tools report
// their own failure there; the middle is data, which may mention any error.
const edge = 300

var (
	errorText = regexp.MustCompile(`^(?:` +
		`(?i:(?:tool |mcp |api |http |execution |validation )?(?:error|exception|fatal|failure|rejected|denied|declined)\s*(?:$|[:!(]|-\s|-?\d+:)` +
		`|error (?:executing|running|calling|invoking|in tool|while|when|occurred)\b` +
		`|\[error\]|an? (?:unexpected |internal )?(?:error|exception) (?:has )?occurred` +
		`|failed(?: to |:)|(?:unable to|could not|couldn't) \w` +
		`|(?:tool|command|request|operation|execution)(?: call| execution)? (?:failed|timed out)\b` +
		`|(?:permission|access) denied\b|http/?[\d.]* ?[45]\d\d\b|[45]\d\d (?:internal server error|bad (?:request|gateway)|unauthorized|forbidden|not found|too many requests|service unavailable|gateway timeout|client error|server error)|<(?:tool_use_)?error>)` +
		`|Traceback \(most recent call last\)|[\w.]*[a-zA-Z](?:Error|Exception)(?::|\())`)
	exitText = regexp.MustCompile(`(?im)<(?:returncode|exit_code)>(-?\d+)<` +
		`|^\W{0,3}(?:(?:the )?(?:command|process|script) (?:\w+ ){1,2}with )?` +
		`(?:exit[ _]?(?:code|status)|return[ _]?code|exited with (?:code|status))\W{0,3}?(-?\d+)\b` +
		`|^\W{0,3}(?:command|process) exited with (?:code|status) (-?\d+)\b`)
)

// Failure reports whether a tool's output says that the call failed, and why.
func Failure(output string) (reason string, failed bool) {
	if code, ok := ExitCode(output); ok {
		if code == 0 {
			return "", false
		}
		return fmt.Sprintf("exit code %d", code), true
	}
	if object, ok := jsonvalue.Object(output); ok {
		return objectFailure(object)
	}
	// A list of content blocks, as MCP returns.
	if blocks := strings.TrimSpace(output); strings.HasPrefix(blocks, "[") && jsonvalue.Valid(blocks) && gjson.Get(blocks, "0.type").Str == "text" {
		output = gjson.Get(blocks, "0.text").Str
	}
	if text := opening(output); errorText.MatchString(text) {
		line, _, _ := strings.Cut(text, "\n")
		return line, true
	}
	return "", false
}

// ExitCode finds the exit code of a command in a tool's output.
func ExitCode(output string) (code int, ok bool) {
	if object, isObject := jsonvalue.Object(output); isObject {
		value := jsonvalue.First(object, "exit_code", "exitCode", "returncode", "return_code", "returnCode",
			"exit_status", "metadata.exit_code")
		code, err := strconv.Atoi(jsonvalue.Text(value))
		return code, err == nil
	}
	ends := output
	if len(output) > 2*edge {
		// The x keeps a line that was cut in two from matching as a whole one.
		ends = output[:edge] + "\nx" + output[len(output)-edge:]
	}
	if lower := strings.ToLower(ends); !strings.Contains(lower, "exit") && !strings.Contains(lower, "return") {
		return 0, false
	}
	match := exitText.FindStringSubmatch(ends)
	if match == nil {
		return 0, false
	}
	code, err := strconv.Atoi(strings.Join(match[1:], ""))
	return code, err == nil
}

func objectFailure(object gjson.Result) (reason string, failed bool) {
	fields := object.Map()
	flagged, cleared := false, false
	for _, key := range []string{"success", "ok"} {
		flagged = flagged || fields[key].Type == gjson.False
		cleared = cleared || fields[key].Type == gjson.True
	}
	for _, key := range []string{"isError", "is_error"} {
		flagged = flagged || fields[key].Type == gjson.True
	}
	if !flagged && cleared {
		return "", false
	}
	if flagged || statesError(jsonvalue.First(object, "error", "error_message", "errorMessage")) || listsErrors(fields) || hasErrorStatus(fields) {
		why := jsonvalue.First(object, "error.message", "error", "error_message", "errorMessage", "errors.0.message", "errors.0", "message", "reason", "content.0.text")
		if why.Type == gjson.String {
			return opening(why.Str), true
		}
		return opening(object.Raw), true
	}
	// Frameworks wrap a plain return value in an object with one key.
	if inner := jsonvalue.First(object, "result", "output", "content.0.text"); inner.Exists() && (len(fields) == 1 || fields["content"].IsArray()) {
		return Failure(jsonvalue.Text(inner))
	}
	return "", false
}

func statesError(value gjson.Result) bool {
	switch value.Type {
	case gjson.True:
		return true
	case gjson.String:
		return value.Str != "" && !strings.EqualFold(value.Str, "none") && value.Str != "null"
	case gjson.JSON:
		return len(value.Map()) > 0 || value.Get("#").Int() > 0
	default:
		return false
	}
}

// listsErrors leaves out partial results, which come with data.
func listsErrors(fields map[string]gjson.Result) bool {
	return fields["errors"].Type == gjson.JSON && statesError(fields["errors"]) && fields["data"].Type == gjson.Null
}

func hasErrorStatus(fields map[string]gjson.Result) bool {
	for _, key := range []string{"status", "status_code", "statusCode", "http_status"} {
		if isHTTPError(fields[key]) {
			return true
		}
	}
	if isHTTPError(fields["code"]) && fields["message"].Exists() {
		return true
	}
	switch strings.ToLower(fields["status"].Str) {
	case "error":
		return true
	case "failed", "failure":
		// With an id, it is the state of a thing that was looked up.
		for key := range fields {
			if key == "id" || strings.HasSuffix(key, "_id") || strings.HasSuffix(key, "Id") {
				return false
			}
		}
		return true
	default:
		return false
	}
}

func isHTTPError(value gjson.Result) bool {
	code, err := strconv.Atoi(jsonvalue.Text(value))
	return err == nil && code >= 400 && code <= 599
}

func opening(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > edge {
		return strings.ToValidUTF8(text[:edge], "")
	}
	return text
}
