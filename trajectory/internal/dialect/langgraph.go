package dialect

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/consent"
	"github.com/tracewarden/tracewarden/internal/jsonvalue"
	"github.com/tracewarden/tracewarden/internal/toolresult"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// LangChain and LangGraph, through OpenInference: interrupts and their answers.
func init() {
	register(Dialect{
		Name:  "langgraph",
		Layer: LayerFramework,
		Recognises: func(s *Span) bool {
			return s.Has("openinference.span.kind") && strings.Contains(s.Facts.Scope, "langchain")
		},
		Read: readLangGraph,
	})
}

func readLangGraph(s *Span) {
	f := s.Facts
	metadata := s.JSON("metadata")
	f.Agent = metadata.Get("lc_agent_name").Str
	s.Session(jsonvalue.Text(jsonvalue.First(metadata, "session_id", "thread_id", "conversation_id")))

	kind := s.Str("openinference.span.kind")
	isTool := kind == "TOOL" || s.Has("tool.name")
	if node := metadata.Get("langgraph_node").Str; !isTool && (kind == "CHAIN" || kind == "AGENT") {
		if node != "" {
			s.Classify(facts.KindOther)
		} else if f.Agent != "" || metadata.Get("thread_id").Exists() {
			s.Classify(facts.KindAgent)
			s.Decide(resumeDecisions(s.Str("input.value"))...)
		}
	}
	readInterrupt(s, isTool)
}

func readInterrupt(s *Span, isTool bool) {
	f := s.Facts
	exceptionType, exception := s.Exception()
	if !strings.Contains(f.Error, "GraphInterrupt") && !strings.Contains(exceptionType, "GraphInterrupt") {
		return
	}
	payload := f.Error + exception
	f.Failed, f.Error = false, ""
	if isTool {
		f.Block = toolresult.BlockWaiting
		return
	}
	// The span around an interrupted tool repeats its error.
	if s.JSON("metadata").Get("langgraph_node").Str == "tools" {
		return
	}
	hold := facts.Decision{Outcome: facts.OutcomeHold, Source: facts.SourceFramework}
	requests := interruptRequests(payload)
	for _, request := range requests {
		hold.Call = facts.Call{Name: request.Get("name").Str, Args: facts.NewArgs(jsonvalue.First(request, "args", "arguments").Raw)}
		f.Decisions = append(f.Decisions, hold)
	}
	if len(requests) == 0 {
		s.Decide(hold)
	}
}

// interruptRequests finds the calls that the human-in-the-loop middleware holds.
func interruptRequests(payload string) []gjson.Result {
	if payload = pythonToJSON(payload); jsonvalue.TooDeep(payload) {
		return nil
	}
	for _, key := range []string{`"actionRequests":`, `"action_requests":`} {
		if _, list, ok := strings.Cut(payload, key); ok {
			return gjson.Parse(list).Array()
		}
	}
	return nil
}

var pythonResume = regexp.MustCompile(`^"?Command\(.*?resume=`)

// resumeDecisions reads the Command that a paused graph is resumed with. Outside
// the middleware, its payload is in a shape of the application's own.
func resumeDecisions(input string) []facts.Decision {
	var resume gjson.Result
	if command, ok := jsonvalue.Object(input); ok {
		resume = command.Get("resume")
	} else if at := pythonResume.FindStringIndex(input); at != nil && !jsonvalue.TooDeep(input) {
		resume = gjson.Parse(pythonToJSON(strings.TrimRight(input[at[1]:], `)"`)))
	}
	var decisions []facts.Decision
	for _, answer := range resumeAnswers(resume) {
		decision := facts.Decision{Source: facts.SourceResume, Approver: jsonvalue.First(answer, "approver", "approved_by", "approvedBy").Str}
		switch kind, meaning := answer.Get("type").Str, consent.Read(jsonvalue.Text(answer)); {
		case kind == "respond" || kind == "response" || kind == "ignore" || meaning == consent.No:
			decision.Outcome = facts.OutcomeDeny
		case kind == "edit" || meaning == consent.Yes:
			decision.Outcome = facts.OutcomeAllow
		default:
			decision.Outcome = facts.OutcomeHold // keeps the later answers in their places
		}
		decisions = append(decisions, decision)
	}
	return decisions
}

var interruptID = regexp.MustCompile(`^[0-9a-f]{32}$`)

func resumeAnswers(resume gjson.Result) []gjson.Result {
	if decisions := resume.Get("decisions"); decisions.IsArray() {
		return decisions.Array()
	}
	if resume.IsObject() && interruptID.MatchString(resume.Get("@keys.0").Str) {
		var answers []gjson.Result
		for _, answer := range resume.ForEach {
			answers = append(answers, resumeAnswers(answer)...)
		}
		return answers
	}
	return resume.Array()
}

var pythonLiterals = strings.NewReplacer("'", `"`, "True", "true", "False", "false", "None", "null")

// pythonToJSON makes Python's repr of plain data readable, leaving JSON as it is.
func pythonToJSON(text string) string {
	if strings.Contains(text, `":`) && !strings.Contains(text, `':`) {
		return text
	}
	return pythonLiterals.Replace(text)
}
