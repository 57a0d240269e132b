// Package toolresult reads what a tool's output says about the call: that it
// failed, or that it was stopped before it ran.
package toolresult

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tracewarden/tracewarden/internal/text/jsonvalue"
)

// edge is how many bytes at each end of an output are searched. Tools report
// their own failure there; the middle is data, which may mention any error.
const edge = 300

var (
	errorText = newWording(`^(?:`+
		`(?i:(?:tool |mcp |api |http |execution |validation )?(?:error|exception|fatal|failure|rejected|denied|declined)\s*(?:$|[:!(]|-\s|-?\d+:)`+
		`|error (?:executing|running|calling|invoking|in tool|while|when|occurred)\b`+
		`|\[error\]|an? (?:unexpected |internal )?(?:error|exception) (?:has )?occurred`+
		`|failed(?: to |:)|(?:unable to|could not|couldn't) \w`+
		`|(?:tool|command|request|operation|execution)(?: call| execution)? (?:failed|timed out)\b`+
		`|(?:permission|access) denied\b|http/?[\d.]* ?[45]\d\d\b|[45]\d\d (?:internal server error|bad (?:request|gateway)|unauthorized|forbidden|not found|too many requests|service unavailable|gateway timeout|client error|server error)|<(?:tool_use_)?error>)`+
		`|Traceback \(most recent call last\)|[\w.]*[a-zA-Z](?:Error|Exception)(?::|\())`,
		"error", "exception", "fatal", "fail", "rejected", "denied", "declined", "unable to", "could", "timed out", "http", "recent call",
		"bad ", "unauthorized", "forbidden", "not found", "too many", "unavailable", "timeout")
	exitText = newWording(`(?im)<(?:returncode|exit_code)>(-?\d+)<`+
		`|^\W{0,3}(?:(?:the )?(?:command|process|script) (?:\w+ ){1,2}with )?`+
		`(?:exit[ _]?(?:code|status)|return[ _]?code|exited with (?:code|status))\W{0,3}?(-?\d+)\b`+
		`|^\W{0,3}(?:command|process) exited with (?:code|status) (-?\d+)\b`,
		"exit", "return")
)

// Failure reports whether a tool's output says that the call failed, and why.
func Failure(output string) (reason string, failed bool) {
	object := jsonvalue.ParseObject(output)
	if code, ok := exitCode(output, object); ok {
		if code == 0 {
			return "", false
		}
		return fmt.Sprintf("exit code %d", code), true
	}
	if object.Exists() {
		return objectFailure(object)
	}
	// A list of content blocks, as MCP returns.
	if blocks := strings.TrimSpace(output); strings.HasPrefix(blocks, "[") {
		if first := jsonvalue.ParseValid(blocks).Get("0"); first.Field("type").Str() == "text" {
			output = first.Field("text").Str()
		}
	}
	if text := opening(output); errorText.matches(text) {
		line, _, _ := strings.Cut(text, "\n")
		return line, true
	}
	return "", false
}

// ExitCode finds the exit code of a command in a tool's output.
func ExitCode(output string) (code int, ok bool) {
	return exitCode(output, jsonvalue.ParseObject(output))
}

func exitCode(output string, object jsonvalue.Value) (code int, ok bool) {
	if object.Exists() {
		value := object.First("exit_code", "exitCode", "returncode", "return_code", "returnCode",
			"exit_status", "metadata.exit_code")
		return wholeNumber(value)
	}
	ends := output
	if len(output) > 2*edge {
		// The x keeps a line that was cut in two from matching as a whole one.
		ends = output[:edge] + "\nx" + output[len(output)-edge:]
	}
	if !exitText.hinted(ends) {
		return 0, false
	}
	match := exitText.pattern.FindStringSubmatch(ends)
	if match == nil {
		return 0, false
	}
	code, err := strconv.Atoi(strings.Join(match[1:], ""))
	return code, err == nil
}

func objectFailure(object jsonvalue.Value) (reason string, failed bool) {
	flagged, cleared := false, false
	for _, key := range []string{"success", "ok"} {
		flagged = flagged || object.Field(key).Raw() == "false"
		cleared = cleared || isTrue(object.Field(key))
	}
	for _, key := range []string{"isError", "is_error"} {
		flagged = flagged || isTrue(object.Field(key))
	}
	if !flagged && cleared {
		return "", false
	}
	if flagged || statesError(object.First("error", "error_message", "errorMessage")) || listsErrors(object) || hasErrorStatus(object) {
		why := object.First("error.message", "error", "error_message", "errorMessage", "errors.0.message", "errors.0", "message", "reason", "content.0.text")
		if why.IsString() {
			return opening(why.Str()), true
		}
		return opening(object.Raw()), true
	}
	// Frameworks wrap a plain return value in an object with one key.
	if inner := object.First("result", "output", "content.0.text"); inner.Exists() && (object.Len() == 1 || object.Field("content").IsArray()) {
		return Failure(inner.Text())
	}
	return "", false
}

func statesError(value jsonvalue.Value) bool {
	text := value.Str()
	return isTrue(value) || value.Len() > 0 || text != "" && !strings.EqualFold(text, "none") && text != "null"
}

// listsErrors leaves out partial results, which come with data.
func listsErrors(object jsonvalue.Value) bool {
	return object.Field("errors").Len() > 0 && object.Field("data").IsNull()
}

func hasErrorStatus(object jsonvalue.Value) bool {
	for _, key := range []string{"status", "status_code", "statusCode", "http_status"} {
		if isHTTPError(object.Field(key)) {
			return true
		}
	}
	if isHTTPError(object.Field("code")) && object.Field("message").Exists() {
		return true
	}
	switch strings.ToLower(object.Field("status").Str()) {
	case "error":
		return true
	case "failed", "failure":
		// With an id, it is the state of a thing that was looked up.
		for key := range object.Members {
			if key == "id" || strings.HasSuffix(key, "_id") || strings.HasSuffix(key, "Id") {
				return false
			}
		}
		return true
	default:
		return false
	}
}

func isHTTPError(value jsonvalue.Value) bool {
	code, _ := wholeNumber(value)
	return code >= 400 && code <= 599
}

func wholeNumber(value jsonvalue.Value) (int, bool) {
	if value.IsNull() {
		return 0, false
	}
	number, err := strconv.Atoi(value.Text())
	return number, err == nil
}

func isTrue(value jsonvalue.Value) bool { return value.Raw() == "true" }

func opening(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > edge {
		return strings.ToValidUTF8(text[:edge], "")
	}
	return text
}
