package dialect

import (
	"strings"

	"github.com/tracewarden/tracewarden/internal/jsonvalue"
	"github.com/tracewarden/tracewarden/trajectory/internal/chat"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

const adk = "gcp.vertex.agent."

// Google's Agent Development Kit.
func init() {
	register(Dialect{
		Name:       "adk",
		Layer:      LayerFramework,
		Sessions:   []string{adk + "session_id"},
		Content:    []string{adk + "llm_re", adk + "tool_call_args", adk + "tool_response", adk + "data"},
		Recognises: func(s *Span) bool { return s.Facts.Scope == "gcp.vertex.agent" || s.Has(adk+"event_id") },
		Read:       readADK,
	})
}

func readADK(s *Span) {
	name, isTool := strings.CutPrefix(s.Title, "execute_tool ")
	switch {
	case s.Facts.Log:
	case isTool && strings.HasPrefix(name, "(merged"):
		s.Classify(facts.KindOther) // a summary of parallel calls
	case isTool && name == "transfer_to_agent":
		s.Classify(facts.KindHandoff)
		s.Facts.Name = jsonvalue.First(s.JSON(adk+"tool_call_args"), "agent_name", "agentName").Str
	case isTool:
		s.Classify(facts.KindTool)
		readADKTool(s, name)
	case s.Title == "call_llm":
		s.Classify(facts.KindModel)
		s.SetContent(adkContent(s.Text(adk+"llm_request")), adkContent(s.Text(adk+"llm_response")))
		s.Offer(chat.ToolNames(s.JSON(adk + "llm_request").Get("config.tools"))...)
	}
}

func readADKTool(s *Span, name string) {
	f := s.Facts
	f.Name = name
	// Attributes are written after the tool returns, so a tool that throws has none.
	if !s.Has("gen_ai.operation.name", "gen_ai.tool.name", adk+"tool_call_args") && !f.Dropped {
		s.Fail("")
	}
	f.Args, f.Output = s.Args(adk+"tool_call_args"), adkContent(s.Text(adk+"tool_response"))
	if f.Output.Capture == facts.Redacted {
		f.Args = adkContent(f.Args)
	}
}

// adkContent recognises the empty object that stands for content when capture is off.
func adkContent(text facts.Text) facts.Text {
	if text.Value == "{}" {
		return facts.Text{Capture: facts.Redacted}
	}
	return text
}
