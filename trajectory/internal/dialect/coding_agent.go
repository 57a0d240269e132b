package dialect

import (
	"cmp"
	"strings"
	"time"

	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// This file holds what the coding agents' log dialects share.

// beginLogged starts on a coding agent's log record, and returns its event's short name.
func (s *Span) beginLogged(prefix, agent string) string {
	f := s.Facts
	f.Agent = agent
	// Any trace id is of the agent's inner workings. The session holds the records together.
	f.Trace, f.Span = [16]byte{}, [8]byte{}
	if at, err := time.Parse(time.RFC3339Nano, s.Str("event.timestamp")); err == nil && at.Year() > 1970 && at.Year() < 2250 {
		f.End = at.UnixNano()
	}
	// An event is logged when its work ends.
	f.Start = f.End
	if took := s.Count("duration_ms"); took != nil {
		f.Start = max(0, f.End-*took*int64(time.Millisecond))
	}
	return strings.TrimPrefix(s.Title, prefix)
}

// take is Text for content that must not be kept as an attribute as well.
func (s *Span) take(keys ...string) facts.Text {
	text := s.Text(keys...)
	for _, key := range keys {
		s.remove(key)
	}
	return text
}

func (s *Span) takeArgs(keys ...string) facts.Text {
	args := s.Args(keys...)
	s.take(keys...)
	return args
}

func (s *Span) loggedRequest() {
	s.Classify(facts.KindRequest)
	s.Facts.Prompt.User = s.take("prompt")
}

func (s *Span) loggedAnswer() {
	s.Classify(facts.KindAnswer)
	s.Facts.Reply.Text, s.Facts.ResponseID = s.take("response"), s.Str("request_id")
}

func (s *Span) loggedModel(usage facts.Usage) {
	s.Classify(facts.KindModel)
	s.Facts.Name, s.Facts.Usage = s.Str("model"), usage
}

func (s *Span) loggedTool(call facts.Call) {
	s.Classify(facts.KindTool)
	s.Facts.Name, s.Facts.CallID, s.Facts.Args = call.Name, call.ID, call.Args
	if server := s.Str("mcp_server", "mcp_server_name"); server != "" {
		_, name, _ := strings.Cut(call.Name, server)
		s.Facts.ServerName = strings.TrimLeft(name, "_.-/:")
	}
	if s.Has("success") && !s.Bool("success") {
		s.Fail(s.Str("error", "error_type"))
	}
}

// loggedDecision notes the answer of the agent's permission check. A yes that
// came from its standing configuration was asked of nobody, and approves nothing.
func (s *Span) loggedDecision(call facts.Call, allowed bool, source string) {
	source = strings.ToLower(source)
	if strings.HasPrefix(source, "user") {
		source = "user"
	}
	decision := facts.Decision{Outcome: facts.OutcomeDeny, Source: facts.SourceGate, Call: call, Approver: source, Time: s.Facts.End}
	switch {
	case allowed && source == "config":
		return
	case allowed && cmp.Or(source, "unknown") == "unknown":
		decision.Outcome = facts.OutcomeUnclear
	case allowed:
		decision.Outcome = facts.OutcomeAllow
	}
	s.Decide(decision)
}
