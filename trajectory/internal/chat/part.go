package chat

import (
	"strings"

	"github.com/tracewarden/tracewarden/internal/evidence/toolresult"
	"github.com/tracewarden/tracewarden/internal/text/jsonvalue"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// keyedParts are the parts that Gemini and Bedrock name by their one key.
var keyedParts = []string{"functionCall", "function_call", "functionResponse", "function_response", "toolUse", "toolResult"}

// appendPlain appends a part's type in lower case, without separators.
func appendPlain(plain []byte, kind string) []byte {
	for _, c := range []byte(strings.ToLower(kind)) {
		if c != '_' && c != '-' {
			plain = append(plain, c)
		}
	}
	return plain
}

// AddParts reads a message's content: a string, a part or a list of parts.
func (m *Message) AddParts(content jsonvalue.Value) {
	for part := range content.Items {
		if part.IsObject() {
			m.addPart(part)
		} else {
			m.AddText(part.Str())
		}
	}
}

func (m *Message) addPart(fields jsonvalue.Value) {
	kind := fields.Field("type").Str()
	for _, key := range keyedParts {
		if fields.Field(key).IsObject() && !strings.HasPrefix(kind, "function_approval") {
			kind, fields = key, fields.Field(key)
			break
		}
	}
	switch string(appendPlain(make([]byte, 0, 32), kind)) {
	case "", "text", "inputtext", "outputtext", "textblock", "refusal":
		if !fields.Field("thought").Bool() {
			text := fields.Pick("text", "content", "refusal")
			m.AddText(text.Str())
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
		m.ask(fields.Pick("approval_id", "approvalId").Str(), facts.Call{ID: fields.Pick("tool_call_id", "toolCallId").Str()})
	case "toolapprovalresponse":
		m.answers = append(m.answers, answer{approvalID: fields.Pick("approval_id", "approvalId").Str(), approved: fields.Field("approved").Bool()})
	case "functionapprovalrequest":
		m.ask(fields.Field("id").Str(), parseCall(fields.Field("function_call")))
	case "functionapprovalresponse":
		m.answers = append(m.answers, answer{approved: fields.Field("approved").Bool(), call: parseCall(fields.Field("function_call"))})
	}
}

func identifyCall(fields jsonvalue.Value) facts.Call {
	return facts.Call{
		ID:   fields.Pick("call_id", "callId", "toolCallId", "toolUseId", "tool_use_id", "tool_call_id", "id").Str(),
		Name: fields.Pick("name", "toolName", "tool_name").Str(),
	}
}

func parseCall(fields jsonvalue.Value) facts.Call {
	call := identifyCall(fields)
	if function := fields.Field("function"); function.IsObject() {
		fields = function
		call.Name = fields.Field("name").Str()
	}
	if args := fields.Pick("arguments", "args", "input"); args.Exists() {
		call.Args = facts.NewArgs(args.Text())
	}
	return call
}

func parseResult(fields jsonvalue.Value) facts.Result {
	result := facts.Result{
		Call:   identifyCall(fields),
		Failed: fields.Field("status").Str() == "error" || fields.Pick("is_error", "isError", "error").Bool() || fields.Field("error").Str() != "",
	}
	value := fields.Pick("response", "result", "output", "content", "error", "server_tool_call_response")
	if value.Exists() {
		result.Output = facts.NewText(Output(value))
	}
	switch value.Get("type").Str() {
	case "error-text", "error-json":
		result.Failed = true
	case "execution-denied":
		result.Block = toolresult.BlockDenied
	}
	return result
}
