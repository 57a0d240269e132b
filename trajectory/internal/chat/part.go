package chat

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/jsonvalue"
	"github.com/tracewarden/tracewarden/internal/toolresult"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// keyedParts are the parts that Gemini and Bedrock name by their one key.
var keyedParts = []string{"functionCall", "function_call", "functionResponse", "function_response", "toolUse", "toolResult"}

var separators = strings.NewReplacer("_", "", "-", "")

// AddParts reads a message's content: a string, a part or a list of parts.
func (m *Message) AddParts(content gjson.Result) {
	for _, part := range content.Array() {
		if part.IsObject() {
			m.addPart(part.Map())
		} else {
			m.AddText(part.Str)
		}
	}
}

func (m *Message) addPart(fields map[string]gjson.Result) {
	kind := fields["type"].Str
	for _, key := range keyedParts {
		if fields[key].IsObject() && !strings.HasPrefix(kind, "function_approval") {
			kind, fields = key, fields[key].Map()
			break
		}
	}
	switch separators.Replace(strings.ToLower(kind)) {
	case "", "text", "inputtext", "outputtext", "textblock", "refusal":
		if !fields["thought"].Bool() {
			text := pick(fields, "text", "content", "refusal")
			m.AddText(text.Str)
			m.Hidden = m.Hidden || kind == "text" && !text.Exists()
		}
	case "toolcall", "tooluse", "tooluseblock", "functioncall", "customtoolcall", "servertoolcall", "servertooluse", "mcptooluse":
		m.Calls = append(m.Calls, parseCall(fields))
	case "toolcallresponse", "toolresult", "toolresultblock", "functionresponse", "functioncalloutput", "functioncallresult",
		"customtoolcalloutput", "servertoolcallresponse", "mcptoolresult":
		m.Results = append(m.Results, parseResult(fields))
	case "mcpcall":
		// The provider ran it, and reports request and result in one item.
		m.Calls = append(m.Calls, parseCall(fields))
		m.Results = append(m.Results, parseResult(fields))
	case "toolapprovalrequest":
		m.ask(pick(fields, "approval_id", "approvalId").Str, facts.Call{ID: pick(fields, "tool_call_id", "toolCallId").Str})
	case "toolapprovalresponse":
		m.answers = append(m.answers, answer{approvalID: pick(fields, "approval_id", "approvalId").Str, approved: fields["approved"].Bool()})
	case "functionapprovalrequest":
		m.ask(fields["id"].Str, parseCall(fields["function_call"].Map()))
	case "functionapprovalresponse":
		m.answers = append(m.answers, answer{approved: fields["approved"].Bool(), call: parseCall(fields["function_call"].Map())})
	}
}

func identifyCall(fields map[string]gjson.Result) facts.Call {
	return facts.Call{
		ID:   pick(fields, "call_id", "callId", "toolCallId", "toolUseId", "tool_use_id", "tool_call_id", "id").Str,
		Name: pick(fields, "name", "toolName", "tool_name").Str,
	}
}

func parseCall(fields map[string]gjson.Result) facts.Call {
	call := identifyCall(fields)
	if function := fields["function"]; function.IsObject() {
		fields = function.Map()
		call.Name = fields["name"].Str
	}
	if args := pick(fields, "arguments", "args", "input"); args.Exists() {
		call.Args = facts.NewArgs(jsonvalue.Text(args))
	}
	return call
}

func parseResult(fields map[string]gjson.Result) facts.Result {
	result := facts.Result{
		Call:   identifyCall(fields),
		Failed: fields["status"].Str == "error" || pick(fields, "is_error", "isError", "error").Bool() || fields["error"].Str != "",
	}
	value := pick(fields, "response", "result", "output", "content", "error", "server_tool_call_response")
	if value.Exists() {
		result.Output = facts.NewText(Output(value))
	}
	switch value.Get("type").Str {
	case "error-text", "error-json":
		result.Failed = true
	case "execution-denied":
		result.Block = toolresult.BlockDenied
	}
	return result
}
