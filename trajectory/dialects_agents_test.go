package trajectory_test

import (
	"testing"

	st "github.com/tracewarden/tracewarden/internal/spantest"
)

func TestOpenAIAgentsThroughOpenInference(t *testing.T) {
	b := scoped("openinference.instrumentation.openai_agents")
	workflow := b.Root("a", "Agent workflow", 0, 100, inference("AGENT", "", ""))
	triage := workflow.Child("triage", 1, 40, inference("AGENT", "", "")).With(st.Attrs{"graph.node.id": "triage"})
	triage.Child("on_topic", 2, 3, inference("GUARDRAIL", "", ""))
	triage.Child("response", 5, 10, inference("LLM", `[{"role":"user","content":"Refund"}]`,
		`{"output":[{"type":"function_call","call_id":"c1","name":"transfer_to_billing","arguments":"{}"}]}`))
	triage.Child("handoff to billing", 11, 12, inference("TOOL", "", ""))
	workflow.Child("billing", 41, 90, inference("AGENT", "", "")).With(st.Attrs{"graph.node.id": "billing"}).
		Child("refund", 50, 60, inference("TOOL", "{}", "done")).With(st.Attrs{"tool.name": "refund"})
	wantReading(t, b, reading{
		Dialect: "openai-agents", Outline: "guardrail on_topic ok, model, handoff billing ok, tool refund ok", Agents: "triage|triage|triage|billing",
	})
}

func TestOpenAIAgentsThroughOpenLLMetry(t *testing.T) {
	b := scoped("opentelemetry.instrumentation.openai_agents")
	triage := b.Root("a", "Agent Workflow", 0, 100, st.Attrs{"traceloop.span.kind": "workflow"}).
		Child("triage.agent", 1, 40, st.Attrs{"traceloop.span.kind": "agent", "gen_ai.agent.name": "triage"})
	triage.Chat(2, 10, st.User("Refund"), st.Asks("c1", "transfer_to_billing", "{}"))
	triage.Child("triage → billing.handoff", 11, 12, st.Attrs{"traceloop.span.kind": "handoff", "gen_ai.operation.name": "handoff", "gen_ai.handoff.to_agent": "billing"})
	wantReading(t, b, reading{Dialect: "openai-agents-otel", Agent: "triage", Outline: "model, handoff billing ok"})
}

func TestOpenAIAgentsThroughOpenTelemetry(t *testing.T) {
	b, placeholder := scoped("opentelemetry.instrumentation.openai_agents"), st.Attrs{"gen_ai.agent.name": "OpenAI Agent"}
	run := b.Agent("a", "", 0, 100)
	run.Child("guardrail_check", 1, 2, st.Attrs{"gen_ai.operation.name": "guardrail_check", "gen_ai.guardrail.name": "pii", "gen_ai.guardrail.triggered": true}).With(placeholder)
	run.Chat(5, 10, st.User("Note it"), st.Says("ResponseReasoningItem(id='r1', summary=[])\n"+
		`ResponseFunctionToolCall(arguments='{"text":"it\'s done"}', call_id='c1', name='note', type='function_call')`)).With(placeholder)
	wantReading(t, b, reading{Outline: "guardrail pii error, model, tool note requested", Agents: "support|support|support", Args: `{"text":"it's done"}`, Answer: "(empty)"})
}

func TestOpenAIAgentsThroughLogfire(t *testing.T) {
	b := scoped("logfire.openai_agents")
	trace := b.Root("a", "OpenAI Agents trace: {name}", 0, 100, st.Attrs{"name": "Agent workflow", "agent_trace_id": "trace_1", "group_id": "g1"})
	triage := trace.Child("Agent run: {name!r}", 1, 50, st.Attrs{"name": "triage"})
	triage.Child("Guardrail {name!r} {triggered=}", 2, 3, st.Attrs{"name": "pii", "triggered": false})
	turn := triage.Child("Turn {turn} for agent triage", 4, 49, nil)
	turn.Child("Responses API with {gen_ai.request.model!r}", 5, 10, st.Attrs{
		"gen_ai.request.model": "m", "raw_input": `[{"role":"user","content":"Refund"}]`,
		"response": `{"output":[{"type":"function_call","call_id":"c1","name":"refund","arguments":"{\"sum\":5}"}],
			"usage":{"input_tokens":50,"output_tokens":5,"total_tokens":55,"input_tokens_details":{"cached_tokens":40}}}`,
	})
	turn.Child("Function: {name}", 11, 20, st.Attrs{"name": "refund", "input": `{"sum":5}`, "error": `{"message":"Tool execution was not approved.","data":{}}`}).Failed("")
	turn.Child("Handoff: {from_agent} → {to_agent}", 21, 22, st.Attrs{"from_agent": "triage", "to_agent": "billing"})
	trace.Child("Agent run: {name!r}", 51, 90, st.Attrs{"name": "billing"}).Child("Chat completion with {gen_ai.request.model!r}", 52, 60, st.Attrs{
		"gen_ai.request.model": "m", "request_data": `{"model":"m"}`, "output": `[{"role":"assistant","content":"Sorry."}]`,
	})
	wantReading(t, b, reading{
		ID: "g1", Dialect: "openai-agents-logfire", Outline: "guardrail pii ok, model, tool refund denied, handoff billing ok, model",
		Agents: "triage|triage|triage|triage|billing", Requests: "Refund", Answer: "Sorry.", Tokens: "50/5/40/-",
	})
}

func TestSmolagents(t *testing.T) {
	b := scoped("openinference.instrumentation.smolagents")
	run := b.Root("a", "manager.run", 0, 100, inference("AGENT", `{"task":"Pay Ann","reset":true}`, "Paid."))
	model := func(parent st.Span, at int, messages ...string) {
		attributes := inference("LLM", `{"messages":["ChatMessage(role=…)"]}`, `{"role":"assistant","content":"Thought"}`)
		for i := 0; i < len(messages); i += 2 {
			prefix := "llm.input_messages." + st.JSON(i/2) + ".message."
			attributes[prefix+"role"], attributes[prefix+"content"] = messages[i], messages[i+1]
		}
		parent.Child("Model.generate", at, at+5, attributes)
	}
	model(run, 1, "user", "New task:\nPay Ann")
	clerk := run.Child("clerk.run", 10, 50, inference("AGENT", `{"task":"Pay"}`, "ok"))
	model(clerk, 11, "user", "New task:\nYou have been submitted this task by your manager.\nPay")
	clerk.Child("PayTool", 20, 30, inference("TOOL", `{"args":["Ann"],"sanitize_inputs_outputs":false,"kwargs":{"sum":5}}`, "done")).
		With(st.Attrs{"tool.name": "pay", "tool.parameters": `{"to":{"type":"string"},"sum":{"type":"number"}}`})
	model(run, 60, "user", "New task:\nPay Ann", "tool-call", "Calling tools:\n[{'id': 'call_1', 'function': {'name': 'python_interpreter', 'arguments': 'clerk()'}}]",
		"tool-response", "Observation:\nok")
	wantReading(t, b, reading{
		Dialect: "smolagents", Outline: "model, agent clerk ok, model, tool pay ok, model, message", Agents: "manager|clerk|clerk|clerk|manager|manager",
		Requests: "Pay Ann", Args: `{"to":"Ann","sum":5}`, Outputs: "done", Answer: "Paid.",
	})
}

func TestCrewAI(t *testing.T) {
	b := scoped("openinference.instrumentation.crewai")
	crew := b.Root("a", "Crew_0b0e7d0c-5f0e-4d55-9d6b-0e2f3a4b5c6d.kickoff", 0, 100, inference("CHAIN", "", `{"raw":"The report.","tasks_output":[]}`)).
		With(st.Attrs{"crew_tasks": `[{"description":"Report on tea"}]`})
	member := func(role string, start, end int) st.Span {
		return crew.Child(role+"._execute_core", start, end, inference("AGENT", `{"agent":{},"context":""}`, `{"raw":"…"}`)).With(st.Attrs{"graph.node.id": role})
	}
	researcher, writer := member("Researcher", 1, 50), member("Writer", 51, 90)
	researcher.Child("Search the WebIndex.run", 11, 20, inference("TOOL", `{"query":"tea"}`, "leaves")).With(st.Attrs{"tool.name": "Search the WebIndex"})
	b.Scope = "a model client"
	ask := st.Asks("c1", "search_the_web_index", `{"query":"tea"}`)
	researcher.Chat(2, 10, st.User("Current Task: research"), ask)
	researcher.Chat(21, 30, st.User("Current Task: research"), ask, st.Result("c1", "leaves"),
		st.User("Analyze the tool result. If requirements are met, provide the Final Answer."), st.Says("Notes."))
	writer.Chat(52, 60, st.User("Current Task: write"), st.Says("The report."))
	wantReading(t, b, reading{
		Dialect: "crewai", Agent: "Crew", Outline: "agent Researcher ok, model, tool search_the_web_index ok, model, agent Writer ok, model",
		Requests: "Report on tea", Answer: "The report.",
	})
}

func TestClaudeAgentSDKCountsTheCache(t *testing.T) {
	b := scoped("openinference.instrumentation.claude_agent_sdk")
	query := b.Root("a", "ClaudeAgentSDK.query", 0, 100, inference("AGENT", "List files", "Two files.")).With(st.Attrs{
		"llm.token_count.prompt": 500, "llm.token_count.completion": 9, "llm.token_count.total": 509, "llm.cost.total": 0.25,
		"llm.token_count.prompt_details.cache_read": 100, "llm.token_count.prompt_details.cache_write": 20,
	})
	query.Child("Bash", 10, 20, inference("TOOL", `{"command":"ls"}`, "a b")).With(st.Attrs{"tool.name": "Bash"})
	totals := wantReading(t, b, reading{Dialect: "claude-agent-sdk", Outline: "tool Bash ok, message", Requests: "List files", Tokens: "620/9/100/20"}).Totals()
	if cost := totals.Cost(); cost == nil || *cost != 0.25 {
		t.Errorf("cost is %v", cost)
	}
}

func TestAutoGenHandoffIsNotATransferOfMoney(t *testing.T) {
	b := scoped("autogen-core")
	run := b.Agent("a", "", 0, 100).With(st.Attrs{"gen_ai.system": "autogen"})
	run.Tool(1, 10, "c1", "transfer_to_savings", "", "").With(st.Attrs{"gen_ai.system": "autogen", "gen_ai.tool.description": "Moves money."})
	run.Tool(11, 20, "c2", "transfer_to_billing", "", "").With(st.Attrs{"gen_ai.system": "autogen", "gen_ai.tool.description": "Handoff to billing."})
	wantReading(t, b, reading{Dialect: "autogen", Outline: "tool transfer_to_savings ok, handoff billing ok"})
}

func TestAgentFrameworkApprovals(t *testing.T) {
	call, ask := st.Attrs{"type": "function_call", "call_id": "c1", "name": "pay", "arguments": `{"sum":5}`}, st.Asks("c1", "pay", `{"sum":5}`)
	for approved, want := range map[bool]string{true: "model, tool pay ok explicit, model", false: "model, tool pay denied, model"} {
		b := scoped("agent_framework")
		b.Agent("a", "s", 0, 50).With(st.Attrs{
			"gen_ai.output.messages": st.JSON([]st.Message{{"role": "assistant", "parts": []st.Attrs{{"type": "function_approval_request", "id": "c1", "function_call": call}}}}),
		}).Chat(1, 10, st.User("Pay"), ask)
		wantReading(t, b, reading{Dialect: "agent-framework", Outline: "model, tool pay waiting"})

		run := b.Agent("b", "s", 1000, 1100).With(st.Attrs{
			"gen_ai.input.messages": st.JSON([]st.Message{{"role": "user", "parts": []st.Attrs{{"type": "function_approval_response", "id": "c1", "approved": approved, "function_call": call}}}}),
		})
		result := "Error: Tool call invocation was rejected by user."
		if approved {
			result = "done"
			run.Tool(1001, 1010, "c1", "pay", `{"sum":5}`, result)
		}
		run.Chat(1020, 1090, st.User("Pay"), ask, st.Result("c1", result), st.Says("So it is."))
		wantReading(t, b, reading{Outline: want, Requests: "Pay"})
	}
}

func TestAgentFrameworkWorkflow(t *testing.T) {
	b, ask := scoped("agent_framework"), st.Asks("c1", "pay", `{"sum":"x"}`)
	agent := b.Root("a", "workflow.run", 0, 100, st.Attrs{"workflow.name": "orders"}).Child("executor.process clerk", 1, 90, nil).
		Child("invoke_agent clerk", 2, 80, st.Attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "clerk"})
	agent.Chat(3, 10, st.User("Pay"), ask)
	agent.Chat(11, 20, st.User("Pay"), ask, st.Result("c1", "Error: Argument parsing failed."), st.Asks("c2", "clock", "{}"))
	agent.Tool(21, 30, "c2", "clock", "None", "noon")
	wantReading(t, b, reading{Agent: "orders", Outline: "agent clerk ok, model, tool pay requested, model, tool clock ok", Args: `{"sum":"x"}|{}`})
}

func TestADKCountsReasoningOnce(t *testing.T) {
	const counts = `{"usage_metadata":{"prompt_token_count":100,"thoughts_token_count":30,"total_token_count":150}}`
	for name, attributes := range map[string]st.Attrs{
		"only in the response": {"gen_ai.usage.output_tokens": 20, "gcp.vertex.agent.llm_response": counts},
		"beside the output":    {"gen_ai.usage.output_tokens": 20, "gen_ai.usage.experimental.reasoning_tokens": 30},
		"in the output":        {"gen_ai.usage.output_tokens": 50, "gen_ai.usage.reasoning.output_tokens": 30, "gcp.vertex.agent.llm_response": counts},
		"in the model's count": {"gen_ai.usage.output_tokens": 50, "gcp.vertex.agent.llm_response": counts},
	} {
		t.Run(name, func(t *testing.T) {
			b := scoped("gcp.vertex.agent")
			b.Agent("a", "s", 0, 100).Child("call_llm", 1, 10, attributes).With(st.Attrs{"gen_ai.usage.input_tokens": 100}).Chat(2, 9)
			wantReading(t, b, reading{Outline: "model", Tokens: "100/50/-/-"})
		})
	}
}

func TestADKSchema2(t *testing.T) {
	b := scoped("gcp.vertex.agent")
	workflow := b.Root("a", "invoke_workflow", 0, 100, st.Attrs{"gen_ai.operation.name": "invoke_workflow"})
	triage := workflow.Child("invoke_agent triage", 1, 90, st.Attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "triage"})
	triage.Chat(2, 10, st.User("Refund"), st.Asks("c1", "transfer_to_agent", `{"agent_name":"billing"}`))
	triage.Tool(11, 12, "c1", "transfer_to_agent", `{"agent_name":"billing"}`, "{}")
	billing := triage.Child("invoke_agent billing", 20, 80, st.Attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "billing"})
	billing.Chat(21, 30, st.User("Refund"), st.User("For context:\n[triage] called tool `transfer_to_agent`"), st.Says("Checking."))
	billing.Chat(31, 40, st.User("Refund"), st.Says("Checking."), st.User("For context:\n[auditor] said: go on"), st.Asks("c2", "refund", `{"sum":5}`))
	billing.Tool(41, 50, "c2", "refund", `{"sum":5}`, `{"error":"This tool call requires confirmation, please approve or reject."}`).With(st.Attrs{"error.type": "TOOL_ERROR"})
	wantReading(t, b, reading{Outline: "model, handoff billing ok, agent billing ok, model, model, tool refund waiting", Requests: "Refund"})
}

func TestStrandsInPython(t *testing.T) {
	b := scoped("strands.telemetry.tracer")
	swarm := b.Root("a", "invoke_swarm", 0, 100, st.Attrs{"gen_ai.operation.name": "invoke_swarm", "gen_ai.agent.name": "swarm"}).
		Event("gen_ai.user.message", 0, st.Attrs{"content": "Refund"})
	agent := func(name string, start, end int) st.Span {
		return swarm.Child("invoke_agent "+name, start, end, st.Attrs{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, "gen_ai.usage.input_tokens": 9999})
	}
	agent("triage", 1, 40).Tool(11, 20, "c1", "handoff_to_agent", "", "").With(st.Attrs{"gen_ai.tool.status": "success"}).
		Event("gen_ai.tool.message", 11, st.Attrs{"content": `{"agent_name":"billing","message":"Yours"}`})
	billing := agent("billing", 41, 90).Event("gen_ai.choice", 90, st.Attrs{"message": "[{'id': 'i1', 'name': 'approve'}]", "finish_reason": "interrupt"})
	billing.Chat(42, 50).With(st.Attrs{"gen_ai.usage.cache_read_input_tokens": 60, "gen_ai.usage.total_tokens": 180}).
		Event("gen_ai.choice", 50, st.Attrs{"message": `[{"toolUse":{"toolUseId":"c2","name":"refund","input":{"sum":5}}}]`, "finish_reason": "tool_use"})
	billing.Tool(51, 60, "c2", "refund", "", "").Event("gen_ai.tool.message", 51, st.Attrs{"content": `{"sum":5}`})
	wantReading(t, b, reading{
		Dialect: "strands", Outline: "agent triage ok, handoff billing ok, agent billing ok, model, tool refund waiting", Requests: "Refund", Tokens: "160/20/60/-",
	})

	b = scoped("strands.telemetry.tracer")
	b.Agent("a", "s", 0, 10).Event("gen_ai.choice", 10, st.Attrs{"message": "[{'id': 'i1', 'name': 'approve'}]", "finish_reason": "interrupt"})
	wantReading(t, b, reading{Answer: "(empty)"})
}
