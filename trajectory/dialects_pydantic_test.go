package trajectory_test

import (
	"testing"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/trajectory"
)

// pydanticResult is a tool's result as formats 2 to 5 show it, with any text after it.
func pydanticResult(id, tool, result string, text ...string) st.Message {
	parts := []st.Attrs{{"type": "tool_call_response", "id": id, "name": tool, "result": result}}
	for _, content := range text {
		parts = append(parts, st.Attrs{"type": "text", "content": content})
	}
	return st.Message{"role": "user", "parts": parts}
}

func TestPydanticFormat2(t *testing.T) {
	b := scoped("pydantic-ai")
	run := b.Root("a", "agent run", 0, 100, st.Attrs{"agent_name": "billing", "final_result": "Paid."})
	run.Child("running tools", 20, 40, nil).Child("running tool", 21, 39, st.Attrs{
		"gen_ai.tool.name": "pay", "gen_ai.tool.call.id": "c1", "tool_arguments": `{"sum":5}`, "tool_response": "done",
	})
	wantReading(t, b, reading{Dialect: "pydantic-ai", Agent: "billing", Outline: "tool pay ok, message", Args: `{"sum":5}`, Outputs: "done", Answer: "Paid."})
}

func TestPydanticApprovals(t *testing.T) {
	const deferred = `{"calls":[],"approvals":[{"tool_name":"pay","args":{"sum":5},"tool_call_id":"c1"}],"metadata":{}}`
	ask := st.Asks("c1", "pay", `{"sum":5}`)
	for name, pause := range map[string]func(run st.Span){
		"declared": func(st.Span) {},
		"format 5": func(run st.Span) {
			run.Tool(20, 30, "c1", "pay", `{"sum":5}`, "").With(st.Attrs{"pydantic_ai.tool.deferral.name": "ApprovalRequired"})
		},
		"format 3": func(run st.Span) {
			run.Tool(20, 30, "c1", "pay", `{"sum":5}`, "").Failed("").Event("exception", 30, st.Attrs{"exception.type": "pydantic_ai.exceptions.ApprovalRequired"})
		},
	} {
		paused := func() *st.Builder {
			b := scoped("pydantic-ai")
			run := b.Agent("a", "s", 0, 50).With(st.Attrs{"final_result": deferred})
			run.Chat(1, 10, st.User("Pay"), ask)
			pause(run)
			return b
		}
		t.Run(name, func(t *testing.T) {
			b := paused()
			if task := wantReading(t, b, reading{Outline: "model, tool pay waiting", Answer: "(empty)"}); task.State != trajectory.StateWaiting {
				t.Errorf("state is %s", task.State)
			}
			run := b.Agent("b", "s", 1000, 1100).With(st.Attrs{"final_result": "Paid."})
			run.Tool(1001, 1010, "c1", "pay", `{"sum":5}`, "done")
			run.Chat(1020, 1090, st.User("Pay"), ask, pydanticResult("c1", "pay", "done"), st.Says("Paid."))
			wantReading(t, b, reading{Outline: "model, tool pay ok implied, model", Requests: "Pay"})

			b = paused()
			b.Agent("b", "s", 1000, 1100).Chat(1020, 1090, st.User("Pay"), ask, pydanticResult("c1", "pay", "The tool call was denied."), st.Says("No."))
			wantReading(t, b, reading{Outline: "model, tool pay denied, model", Requests: "Pay"})
		})
	}
}

func TestPydanticDeferredCallIsNoApproval(t *testing.T) {
	b, ask := scoped("pydantic-ai"), st.Asks("c1", "render", `{}`)
	run := b.Agent("a", "s", 0, 50).With(st.Attrs{"final_result": `{"calls":[{"tool_name":"render","tool_call_id":"c1"}],"approvals":[]}`})
	run.Chat(1, 10, st.User("Draw"), ask)
	run.Tool(20, 30, "c1", "render", `{}`, "").With(st.Attrs{"pydantic_ai.tool.deferral.name": "CallDeferred"})
	wantReading(t, b, reading{Outline: "model, tool render requested"})
	b.Agent("b", "s", 1000, 1100).Chat(1020, 1090, st.User("Draw"), ask, st.Result("c1", "a picture"), st.Says("Drawn."))
	wantReading(t, b, reading{Outline: "model, tool render ok unobservable, model", Outputs: "a picture"})
}

func TestPydanticValidationFailureDidNotRun(t *testing.T) {
	b := scoped("pydantic-ai")
	run := b.Agent("a", "s", 0, 50)
	run.Chat(1, 10, st.User("Pay"), st.Asks("c1", "pay", `{"sum":"x"}`))
	run.Tool(20, 30, "c1", "pay", `{"sum":"x"}`, "").With(st.Attrs{"pydantic_ai.tool.failure_stage": "validation"}).Failed("")
	wantReading(t, b, reading{Outline: "model, tool pay requested"})
}

func TestPydanticOutputToolIsTheAnswer(t *testing.T) {
	b := scoped("pydantic-ai")
	parameters := st.Attrs{"model_request_parameters": `{"function_tools":[],"output_tools":[{"name":"verdict"}]}`, "gen_ai.response.finish_reasons": []any{"tool_call"}}
	bad, good := st.Asks("c1", "verdict", `{"ok":1}`), st.Asks("c2", "verdict", `{"ok":true}`)
	retry := pydanticResult("c1", "verdict", "1 validation error\n\nFix the errors and try again.")
	run := b.Agent("a", "s", 0, 100).With(st.Attrs{"final_result": `{"ok":true}`})
	run.Chat(1, 10, st.User("Judge"), st.Says("Fine")).With(parameters)
	run.Chat(11, 20, st.User("Judge"), st.Says("Fine"), st.User("Validation feedback:\nCall a tool.\n\nFix the errors and try again."), bad).With(parameters)
	run.Chat(21, 30, st.User("Judge"), bad, retry, good).With(parameters)
	run.Tool(31, 40, "c2", "verdict", `{"ok":true}`, `{"ok":true}`).With(st.Attrs{"logfire.msg": "running output function: verdict"})
	b.Agent("b", "s", 1000, 1100).Chat(1001, 1010, st.User("Judge"), good, pydanticResult("c2", "verdict", "Final result processed.", "Again"), good).With(parameters)
	task := wantReading(t, b, reading{Outline: "model, model, model, model", Requests: "Judge|Again", Answer: `{"ok":true}`})
	if len(task.Gaps) > 0 {
		t.Errorf("gaps: %v", task.Gaps)
	}
}

func TestPydanticWithoutContentSaysNothing(t *testing.T) {
	b := scoped("pydantic-ai")
	bare := []st.Attrs{{"type": "text"}}
	b.Agent("a", "s", 0, 100).Chat(1, 10, st.Message{"role": "user", "parts": bare}, st.Message{"role": "assistant", "parts": bare})
	if got := b.Task().Steps[0].OutputCapture; got != trajectory.CaptureRedacted {
		t.Errorf("the answer's capture is %s", got)
	}
}

func TestLogfireScrubbedValuesComeFromTheMessages(t *testing.T) {
	b, ask := scoped("pydantic-ai"), st.Asks("c1", "login", `{"session":"s-1"}`)
	run := b.Agent("a", "s", 0, 100)
	run.Tool(20, 30, "c1", "login", `{"session":"[Scrubbed due to 'session']"}`, "[Scrubbed due to 'auth']")
	if step := b.Task().Steps[0]; step.ArgsCapture != trajectory.CaptureRedacted || step.OutputCapture != trajectory.CaptureRedacted {
		t.Errorf("with no messages, got %+v", step)
	}
	run.Chat(1, 10, st.User("Log in"), ask)
	run.Chat(40, 50, st.User("Log in"), ask, pydanticResult("c1", "login", "authorised"), st.Says("In."))
	wantReading(t, b, reading{Outline: "model, tool login ok, model", Args: `{"session":"s-1"}`, Outputs: "authorised"})
}

func TestLogfirePendingSpansAndLogsAreNoOperations(t *testing.T) {
	b, pending := scoped("pydantic-ai"), st.Attrs{"logfire.span_type": "pending_span"}
	run := b.Agent("a", "s", 0, 100)
	run.Child("invoke_agent support", 0, 0, st.Attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "other"}).With(pending)
	run.Chat(1, 10).Chat(1, 1).With(pending)
	run.Tool(20, 30, "c1", "pay", "{}", "done")
	run.Tool(40, 40, "c2", "never_ended", "{}", "").With(pending)
	run.Chat(50, 50).With(st.Attrs{"logfire.span_type": "log"})
	wantReading(t, b, reading{Outline: "model, tool pay ok", Tokens: "100/20/-/-"})
}

func TestLogfireModelClients(t *testing.T) {
	b := scoped("logfire.openai")
	app := b.Root("a", "request", 0, 100, nil)
	app.Child("Chat Completion with {request_data[model]!r}", 1, 10, st.Attrs{
		"request_data":  `{"model":"m","messages":[{"role":"user","content":"Pay"}]}`,
		"response_data": `{"message":{"role":"assistant","tool_calls":[{"id":"c1","function":{"name":"pay","arguments":"{}"}}]},"usage":{"prompt_tokens":9,"completion_tokens":2}}`,
	})
	app.Child("Responses API with {request_data[model]!r}", 20, 30, st.Attrs{"request_data": `{"model":"m"}`, "events": `[
		{"event.name":"gen_ai.assistant.message","role":"assistant","tool_calls":[{"id":"c1","function":{"name":"pay","arguments":"{}"}}]},
		{"event.name":"gen_ai.tool.message","role":"tool","id":"c1","content":"done"},
		{"event.name":"gen_ai.unknown","role":"unknown","content":"reasoning"},
		{"event.name":"gen_ai.assistant.message","role":"assistant","content":"Paid."}]`})
	wantReading(t, b, reading{Dialect: "logfire", Outline: "model, tool pay ok, model", Requests: "Pay", Outputs: "done", Answer: "Paid.", Tokens: "9/2/-/-"})
}
