package dialect

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tracewarden/tracewarden/internal/text/jsonvalue"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

const claudeCode = "claude_code."

// Claude Code: its log events, and the spans of its tracing beta.
func init() {
	register(Dialect{
		Name:  "claude-code",
		Layer: LayerFramework,
		Advice: Advice{
			Content: "set OTEL_LOG_USER_PROMPTS=1, OTEL_LOG_ASSISTANT_RESPONSES=1 and OTEL_LOG_TOOL_DETAILS=1; " +
				"tool outputs also need traces, with CLAUDE_CODE_ENHANCED_TELEMETRY_BETA=1 and OTEL_LOG_TOOL_CONTENT=1",
		},
		Recognises: func(s *Span) bool {
			return strings.HasPrefix(s.Title, claudeCode) || s.Facts.Log && strings.HasPrefix(s.Resource.Str("service.name"), "claude-code")
		},
		Read: readClaudeCode,
	})
}

var (
	// housekeeping matches the sources of replies that are not said to the user.
	housekeeping = regexp.MustCompile(`compact|title|summar|suggest`)
	cutValue     = regexp.MustCompile(`(?:…|\\u2026)\[\d+ chars\]"`)
)

func readClaudeCode(s *Span) {
	f := s.Facts
	event := strings.TrimPrefix(s.Title, claudeCode)
	if f.Log {
		s.beginLogged(claudeCode, cmp.Or(s.Str("agent.name"), "claude-code"))
	}
	switch event {
	case "user_prompt":
		s.loggedRequest()
	case "interaction":
		s.Classify(facts.KindAgent)
		f.Agent, f.Prompt.User = "claude-code", s.take("user_prompt")
	case "assistant_response":
		if !housekeeping.MatchString(s.Str("query_source")) {
			s.loggedAnswer()
		}
	case "api_request", "api_error", "llm_request":
		read, written := s.Count("cache_read_tokens"), s.Count("cache_creation_tokens")
		s.loggedModel(facts.Usage{
			Input: sum(s.Count("input_tokens"), read, written), Output: s.Count("output_tokens"),
			CacheRead: read, CacheWrite: written, CostUSD: s.Number("cost_usd"),
		})
		f.ResponseID = s.Str("request_id")
		if event == "api_error" {
			s.Fail(s.Str("error"))
		}
	case "tool_result", "tool":
		s.loggedTool(claudeCodeCall(s))
		f.NameHidden = f.Name == "mcp_tool"
		if source := s.Str("decision_source"); source != "" {
			s.loggedDecision(facts.Call{ID: f.CallID}, s.Str("decision_type", "decision") != "reject", source)
		}
		for _, e := range s.Events {
			if e.Name == "tool.output" {
				f.Output.Improve(e.Text("output", "content", "diff"))
			}
		}
	case "tool_decision", "tool.blocked_on_user":
		s.Classify(facts.KindOther)
		if decision := s.Str("decision"); decision == "accept" || decision == "reject" {
			call := claudeCodeCall(s)
			if decision == "accept" && call.ID != "" {
				call = facts.Call{ID: call.ID} // its name and arguments are less exact than the result's
			}
			s.loggedDecision(call, decision == "accept", s.Str("source"))
		}
	case "tool.execution":
		s.Classify(facts.KindOther)
		f.FailsParent, f.Error = f.Failed || s.Has("success") && !s.Bool("success"), s.Str("error")
	}
}

func claudeCodeCall(s *Span) facts.Call {
	parameters := s.JSON("tool_parameters")
	call := facts.Call{ID: s.Str("tool_use_id"), Name: s.Str("tool_name"), Args: s.takeArgs("tool_input")}
	if tool := parameters.Get("mcp_tool_name").Str(); call.Name == "mcp_tool" && tool != "" {
		call.Name = "mcp__" + parameters.Get("mcp_server_name").Str() + "__" + tool
	}
	// tool_input cuts each value at 512 characters, and a command is given whole beside it.
	call.Args = withArg(call.Args, "command", cmp.Or(s.Str("full_command"), parameters.Get("full_command").Str()))
	call.Args = withArg(call.Args, "file_path", s.Str("file_path"))
	if cutValue.MatchString(call.Args.Value) {
		call.Args.Capture = facts.Truncated
	}
	s.take("tool_parameters", "full_command")
	return call
}

// withArg sets one argument, unless its value is empty.
func withArg(args facts.Text, name, value string) facts.Text {
	if value == "" {
		return args
	}
	known := jsonvalue.ParseObject(args.Value)
	object := map[string]any{}
	for key, member := range known.Members {
		object[key] = json.RawMessage(member.Raw())
	}
	object[name] = value
	text, _ := json.Marshal(object) // plain data always marshals
	return facts.NewArgs(jsonvalue.Canonical(string(text)))
}
