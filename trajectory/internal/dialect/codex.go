package dialect

import (
	"strings"

	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// The Codex CLI's log events. Its span events repeat them without content.
func init() {
	register(Dialect{
		Name:       "codex",
		Layer:      LayerFramework,
		Advice:     Advice{Content: "set log_user_prompt = true under [otel] in config.toml; answers need a release that logs codex.agent_response"},
		Recognises: func(s *Span) bool { return s.Facts.Log && strings.HasPrefix(s.Str("event.name")+s.Title, "codex.") },
		Read:       readCodex,
	})
}

func readCodex(s *Span) {
	f := s.Facts
	// Rust's tracing bridge puts a source location where the event's name belongs.
	if name := s.Str("event.name"); name != "" {
		s.Title = name
	}
	s.Session(s.Str("conversation.id"))
	offer(&f.Version, facts.Ranked{Value: s.Str("app.version"), Rank: rankDialect})
	call := facts.Call{ID: s.Str("call_id"), Name: s.Str("tool_name"), Args: s.takeArgs("arguments")}

	switch s.beginLogged("codex.", "codex") {
	case "user_prompt":
		s.loggedRequest()
	case "agent_response":
		s.loggedAnswer()
	case "sse_event":
		// The same kind of event also comes once without counts.
		if s.Str("event.kind") == "response.completed" && s.Has("input_token_count") {
			s.loggedModel(facts.Usage{
				Input: s.Count("input_token_count"), Output: s.Count("output_token_count"), CacheRead: s.Count("cached_token_count"),
			})
		}
	case "tool_result":
		s.loggedTool(call)
		if f.Output = s.take("output"); s.Bool("output_truncated") {
			f.Output.Capture = facts.Truncated
		}
	case "tool_decision":
		s.loggedDecision(call, strings.HasPrefix(strings.ToLower(s.Str("decision")), "approved"), s.Str("source"))
	}
}
