package dialect

import (
	"strings"

	"github.com/tracewarden/tracewarden/internal/evidence/toolresult"
	"github.com/tracewarden/tracewarden/internal/text/jsonvalue"
	"github.com/tracewarden/tracewarden/trajectory/internal/chat"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// The Gemini CLI's log events.
func init() {
	register(Dialect{
		Name:       "gemini-cli",
		Layer:      LayerFramework,
		Advice:     Advice{Content: "set telemetry.logPrompts to true in settings.json, and telemetry.traces for tool outputs"},
		Recognises: func(s *Span) bool { return s.Facts.Log && strings.HasPrefix(s.Title, "gemini_cli.") },
		Read:       readGeminiCLI,
	})
}

func readGeminiCLI(s *Span) {
	switch s.beginLogged("gemini_cli.", "gemini-cli") {
	case "user_prompt":
		s.loggedRequest()
	case "api_response":
		s.loggedModel(facts.Usage{
			Input: s.Count("input_token_count"), CacheRead: s.Count("cached_content_token_count"),
			Output: sum(s.Count("output_token_count"), s.Count("thoughts_token_count")),
		})
		s.Facts.Reply.Text = geminiText(s.take("response_text"))
	case "api_error":
		s.loggedModel(facts.Usage{})
		s.Fail(s.Str("error", "error.message"))
	case "tool_call":
		s.loggedTool(facts.Call{Name: s.Str("function_name"), Args: s.takeArgs("function_args")})
		readGeminiDecision(s)
	}
}

// geminiText reads plain text, or the response as JSON, whole or in streamed chunks.
func geminiText(text facts.Text) facts.Text {
	if !jsonvalue.Valid(text.Value) || !strings.Contains(text.Value, `"candidates"`) {
		return text
	}
	var said strings.Builder
	for chunk := range jsonvalue.Parse(text.Value).Items {
		said.WriteString(chat.ParseMessage(chunk.Get("candidates.0"), chat.RoleAssistant).Text)
	}
	return facts.NewText(said.String())
}

func readGeminiDecision(s *Span) {
	f := s.Facts
	switch decision := s.Str("decision"); {
	case decision == "reject" && f.Failed, s.Str("error_type") == "policy_violation":
		f.Block = toolresult.BlockDenied
	case decision == "auto_accept" || decision == "modify":
		s.loggedDecision(facts.Call{}, true, "user")
	case decision != "":
		// "accept" is also what a standing policy gives, and "always, and save" is logged as "reject".
		s.loggedDecision(facts.Call{}, true, "")
	}
}
