package spantest

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tracewarden/tracewarden/trajectory"
)

// Message is a message in the GenAI conventions.
type Message = map[string]any

func message(role string, part Attrs) Message { return Message{"role": role, "parts": []Attrs{part}} }

// User is a user's message.
func User(text string) Message { return message("user", Attrs{"type": "text", "content": text}) }

// Says is an assistant's text.
func Says(text string) Message { return message("assistant", Attrs{"type": "text", "content": text}) }

// Asks is an assistant's request for a tool. args is JSON.
func Asks(id, tool, args string) Message {
	return message("assistant", Attrs{"type": "tool_call", "id": id, "name": tool, "arguments": json.RawMessage(args)})
}

// Result is a tool's answer, as a prompt shows it.
func Result(id, output string) Message {
	return message("tool", Attrs{"type": "tool_call_response", "id": id, "response": output})
}

// Agent starts a trace with the run of the agent "support". session may be empty.
func (b *Builder) Agent(trace, session string, start, end int) Span {
	return b.Root(trace, "invoke_agent support", start, end,
		Attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "support", "gen_ai.conversation.id": session})
}

// Chat adds a model call of 100 input and 20 output tokens. The last message is its reply.
func (s Span) Chat(start, end int, messages ...Message) Span {
	span := s.Child("chat test-model", start, end, Attrs{
		"gen_ai.operation.name": "chat", "gen_ai.request.model": "test-model",
		"gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 20,
	})
	if last := len(messages) - 1; last >= 0 {
		span.With(Attrs{"gen_ai.input.messages": JSON(messages[:last]), "gen_ai.output.messages": JSON(messages[last:])})
	}
	return span
}

// Tool adds a tool call. An empty id, args or output is left out.
func (s Span) Tool(start, end int, id, tool, args, output string) Span {
	span := s.Child("execute_tool "+tool, start, end, Attrs{"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool})
	for key, value := range map[string]string{"gen_ai.tool.call.id": id, "gen_ai.tool.call.arguments": args, "gen_ai.tool.call.result": output} {
		if value != "" {
			span.Attributes().PutStr(key, value)
		}
	}
	return span
}

// DecisionEvent is the name of the event that records an approval.
const DecisionEvent = "gen_ai.tool.call.decision"

// Decision is the attributes of a DecisionEvent.
func Decision(outcome, id, tool, approver string) Attrs {
	return Attrs{DecisionEvent + ".outcome": outcome, "gen_ai.tool.call.id": id, "gen_ai.tool.name": tool, "tracewarden.approver": approver}
}

// Outline is a task's steps in brief, such as "model, tool lookup ok, model".
// A call's approval follows its status, unless it is none.
func Outline(task *trajectory.Task) string {
	steps := make([]string, len(task.Steps))
	for i, s := range task.Steps {
		switch {
		case s.Speaks():
			steps[i] = string(s.Kind)
		case s.Approval == trajectory.ApprovalNone:
			steps[i] = fmt.Sprintf("%s %s %s", s.Kind, s.Name, s.Status)
		default:
			steps[i] = fmt.Sprintf("%s %s %s %s", s.Kind, s.Name, s.Status, s.Approval)
		}
	}
	return strings.Join(steps, ", ")
}
