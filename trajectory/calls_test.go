package trajectory_test

import (
	"testing"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/trajectory"
)

const refundArgs = `{"order":"A-1","amount":900}`

var (
	askRefund  = st.Asks("c1", "refund", refundArgs)
	refundWish = st.User("Refund A-1.")
)

// outlineCases build one task each, and give the steps that it must have.
type outlineCases map[string]struct {
	build func(b *st.Builder)
	want  string
}

func (cases outlineCases) run(t *testing.T) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			b := st.New()
			c.build(b)
			if got := st.Outline(b.Task()); got != c.want {
				t.Errorf("steps:\n got %s\nwant %s", got, c.want)
			}
		})
	}
}

// answered is a refund that has no span, and shows only as this result in the next prompt.
func answered(result string) func(*st.Builder) {
	return func(b *st.Builder) {
		run := b.Agent("t", "s", 0, 100)
		run.Chat(1, 10, refundWish, askRefund)
		run.Chat(30, 40, refundWish, askRefund, st.Result("c1", result), st.Says("Done."))
	}
}

func TestWhatBecameOfACall(t *testing.T) {
	outlineCases{
		"only requested": {func(b *st.Builder) {
			b.Agent("t", "s", 0, 100).Chat(1, 10, refundWish, askRefund)
		}, "model, tool refund requested"},
		"ran with no span":             {answered(`{"status":"refunded"}`), "model, tool refund ok, model"},
		"failed with no span":          {answered("Error: gateway down"), "model, tool refund error, model"},
		"denied in a framework's word": {answered("The tool call was denied."), "model, tool refund denied, model"},
		"blocked in the app's words":   {answered("Refund blocked by company policy"), "model, tool refund denied, model"},
		"no such tool":                 {answered("Error: refund is not a valid tool, try one of [lookup]."), "model, tool refund requested, model"},
		"a span with no output takes its failure from the next prompt": {func(b *st.Builder) {
			run := b.Agent("t", "s", 0, 100)
			run.Chat(1, 10, refundWish, askRefund)
			run.Tool(11, 20, "", "refund", "", "")
			run.Chat(30, 40, refundWish, askRefund, st.Result("c1", `{"error":"gateway down"}`), st.Says("Done."))
		}, "model, tool refund error, model"},
		"a tool that ran cannot talk its way out": {func(b *st.Builder) {
			b.Agent("t", "s", 0, 100).Tool(1, 2, "c1", "fetch", "{}", "The page says: This tool call is rejected.")
		}, "tool fetch ok"},
		"the system behind a tool refusing is a failure": {func(b *st.Builder) {
			b.Agent("t", "s", 0, 100).Tool(1, 2, "c1", "drop", "{}", "Error: blocked by database policy")
		}, "tool drop error"},
		"held by a framework, then answered in prose with no span": {func(b *st.Builder) {
			b.Scope = "strands-agents"
			b.Agent("t1", "s", 0, 20).Event("gen_ai.choice", 20, st.Attrs{"finish_reason": "interrupt"}).Chat(1, 10, refundWish, askRefund)
			b.Agent("t2", "s", 500, 600).Chat(510, 520, refundWish, askRefund, st.Result("c1", "Not on a Sunday."), st.Says("Sorry."))
		}, "model, tool refund denied, model"},
		"a handoff with no span": {func(b *st.Builder) {
			b.Agent("t", "s", 0, 100).Chat(1, 10, refundWish, st.Asks("c1", "handoff_to_billing", "{}"))
		}, "model, handoff handoff_to_billing ok"},
		"a validation error from a tool that ran": {func(b *st.Builder) {
			b.Agent("t", "s", 0, 100).Tool(1, 2, "c1", "drop", "{}", "").Failed("1 validation error for DropResponse")
		}, "tool drop error"},
		"error.type": {func(b *st.Builder) {
			b.Agent("t", "s", 0, 100).Tool(1, 2, "c1", "x", "{}", "").With(st.Attrs{"error.type": "Timeout"})
		}, "tool x error"},
	}.run(t)
}

func TestEachCallCountsOnce(t *testing.T) {
	outlineCases{
		"several spans with one name": {func(b *st.Builder) {
			run := b.Agent("t", "s", 0, 100)
			run.Tool(1, 5, "", "lookup", "{}", "ok")
			run.Tool(1, 5, "", "lookup", "{}", "ok")
			run.Tool(6, 9, "", "lookup", "{}", "").Failed("boom")
		}, "tool lookup ok, tool lookup ok, tool lookup error"},
		"one id run twice is two calls": {func(b *st.Builder) {
			run := b.Agent("t", "s", 0, 100)
			run.Chat(1, 10, refundWish, askRefund)
			run.Tool(11, 20, "c1", "refund", refundArgs, "ok")
			run.Tool(21, 30, "c1", "refund", refundArgs, "ok")
		}, "model, tool refund ok, tool refund ok"},
		"an id that the model reuses": {func(b *st.Builder) {
			run := b.Agent("t", "s", 0, 100)
			first, second := st.Asks("0", "lookup", `{"n":1}`), st.Asks("0", "lookup", `{"n":2}`)
			run.Chat(1, 10, refundWish, first)
			run.Chat(20, 30, refundWish, first, st.Result("0", "Error: no"), second)
			run.Tool(31, 35, "0", "lookup", `{"n":2}`, "ok")
			run.Chat(40, 50, refundWish, first, st.Result("0", "Error: no"), second, st.Result("0", "ok"), st.Says("Done."))
		}, "model, tool lookup error, model, tool lookup ok, model"},
		"a retried model call sees the same result again": {func(b *st.Builder) {
			answered("ok")(b)
			b.Unsent("t").Chat(50, 60, refundWish, askRefund, st.Result("c1", "ok"), st.Says("Done again."))
		}, "model, tool refund ok, model, model"},
		"a wrapper around the real tool": {func(b *st.Builder) {
			b.Agent("t", "s", 0, 100).Tool(1, 9, "", "call_tool", `{"name":"delete_record","arguments":{"id":1}}`, "ok").
				Tool(2, 8, "", "delete_record", `{"id":1}`, "ok")
		}, "tool delete_record ok"},
		"a span that only groups calls": {func(b *st.Builder) {
			group := b.Agent("t", "s", 0, 100).Tool(1, 9, "", "ToolNode", "", "")
			group.Tool(2, 4, "", "a", "{}", "ok")
			group.Tool(5, 8, "", "b", "{}", "ok")
		}, "tool a ok, tool b ok"},
		"a tool that calls another": {func(b *st.Builder) {
			b.Agent("t", "s", 0, 100).Tool(1, 9, "", "close_account", `{"user":1}`, "ok").Tool(2, 8, "", "send_email", `{"to":"x"}`, "ok")
		}, "tool close_account ok, tool send_email ok"},
		"a tool that asks about its own arguments": {func(b *st.Builder) {
			b.Agent("t", "s", 0, 100).Tool(1, 9, "", "refund", refundArgs, "ok").Tool(2, 8, "", "fraud_check", refundArgs, "ok")
		}, "tool refund ok, tool fraud_check ok"},
		"a tool that calls others, with no content": {func(b *st.Builder) {
			outer := b.Agent("t", "s", 0, 100).Tool(1, 9, "", "delete_customer", "", "")
			outer.Tool(2, 4, "", "a", "", "")
			outer.Tool(5, 8, "", "b", "", "")
		}, "tool delete_customer ok, tool a ok, tool b ok"},
		"a span with no id goes to the call that was not denied": {func(b *st.Builder) {
			run, other := b.Agent("t", "s", 0, 100), st.Asks("c2", "refund", `{"order":"B-2"}`)
			run.Chat(1, 10).With(st.Attrs{"gen_ai.output.messages": st.JSON([]st.Message{askRefund, other})})
			run.Tool(11, 20, "", "refund", "", "ok")
			run.Chat(30, 40, refundWish, askRefund, other, st.Result("c1", "The tool call was denied."), st.Result("c2", "ok"), st.Says("Done."))
		}, "model, tool refund denied, tool refund ok, model"},
		"two instrumentations side by side": {func(b *st.Builder) {
			run := b.Agent("t", "s", 0, 100)
			run.Tool(1, 20, "", "refund", refundArgs, "ok")
			b.Scope = "other"
			run.Tool(2, 19, "", "refund", `{"amount": 900.0, "order": "A-1"}`, "ok")
		}, "tool refund ok"},
		"a tool whose clock is behind still follows its request": {func(b *st.Builder) {
			run := b.Agent("t", "s", 0, 100)
			run.Tool(2, 4, "c1", "refund", refundArgs, "ok")
			run.Chat(10, 20, refundWish, askRefund)
		}, "model, tool refund ok"},
	}.run(t)
}

func TestPositionalArguments(t *testing.T) {
	b := st.New()
	run := b.Agent("t", "s", 0, 100)
	run.Tool(11, 20, "", "refund", `{"args":["A-1"],"kwargs":{"amount":900}}`, "ok")
	if args := b.Task().Steps[0].Args; args != `{"_positional":["A-1"],"amount":900}` {
		t.Errorf("from the span alone: %s", args)
	}
	run.Chat(1, 10, refundWish, askRefund)
	if args := b.Task().Steps[1].Args; args != refundArgs {
		t.Errorf("with the model's request: %s", args)
	}
}

func TestAWrapperKeepsItsNameForRules(t *testing.T) {
	b := st.New()
	b.Agent("t", "s", 0, 100).Tool(1, 9, "c1", "mcp__db__drop", "{}", "ok").Tool(2, 8, "", "drop", "{}", "ok")
	if step := b.Task().Steps[0]; step.Name != "drop" || len(step.OtherNames) != 1 || step.OtherNames[0] != "mcp__db__drop" {
		t.Errorf("name %q, other names %q", step.Name, step.OtherNames)
	}
}

func TestDecisions(t *testing.T) {
	byArgs := func(outcome, args string) st.Attrs {
		attributes := st.Decision(outcome, "", "refund", "")
		attributes["gen_ai.tool.call.arguments"] = args
		return attributes
	}
	refundAfter := func(events ...st.Attrs) func(*st.Builder) {
		return func(b *st.Builder) {
			run := b.Agent("t", "s", 0, 100)
			for i, attributes := range events {
				run.Event(st.DecisionEvent, 10+i, attributes)
			}
			run.Tool(20, 30, "c1", "refund", refundArgs, `{"status":"refunded"}`)
		}
	}
	outlineCases{
		"by id":                     {refundAfter(st.Decision("allow", "c1", "refund", "ann")), "tool refund ok explicit"},
		"by arguments":              {refundAfter(byArgs("allow", `{"amount":900,"order":"A-1"}`)), "tool refund ok explicit"},
		"for another id":            {refundAfter(st.Decision("allow", "c2", "refund", "")), "tool refund ok"},
		"for other arguments":       {refundAfter(byArgs("allow", `{"amount":9,"order":"A-1"}`)), "tool refund ok"},
		"for no call in particular": {refundAfter(st.Decision("allow", "", "refund", "")), "tool refund ok unobservable"},
		"revoked":                   {refundAfter(st.Decision("allow", "c1", "refund", ""), st.Decision("deny", "c1", "refund", "")), "tool refund ok"},
		"a pause, then the run":     {refundAfter(st.Decision("require_approval", "c1", "refund", "")), "tool refund ok implied"},
		"during the call": {func(b *st.Builder) {
			run := b.Agent("t", "s", 0, 100).Event(st.DecisionEvent, 25, st.Decision("allow", "c1", "refund", ""))
			run.Tool(20, 30, "c1", "refund", refundArgs, "ok")
		}, "tool refund ok"},
		"one yes for two calls": {func(b *st.Builder) {
			refundAfter(byArgs("allow", refundArgs))(b)
			b.Unsent("t").Tool(40, 50, "c2", "refund", refundArgs, "ok")
		}, "tool refund ok explicit, tool refund ok"},
		"the same yes as an event and a log record": {func(b *st.Builder) {
			refundAfter(byArgs("allow", refundArgs))(b)
			b.Unsent("t").Log(st.DecisionEvent, 10, byArgs("allow", refundArgs))
			b.Unsent("t").Tool(40, 50, "c2", "refund", refundArgs, "ok")
		}, "tool refund ok explicit, tool refund ok"},
		"a log record from another service, by session": {func(b *st.Builder) {
			refundAfter()(b)
			attributes := st.Decision("allow", "c1", "refund", "ann")
			attributes["gen_ai.conversation.id"] = "s"
			b.Resource = st.Attrs{"service.name": "approvals"}
			b.Log(st.DecisionEvent, 10, attributes)
		}, "tool refund ok explicit"},
		"a denial is an attempt by itself": {func(b *st.Builder) {
			b.Agent("t", "s", 0, 100).Event(st.DecisionEvent, 10, st.Decision("deny", "c1", "refund", ""))
		}, "tool refund denied"},
		"a denial inside the tool's span": {func(b *st.Builder) {
			b.Agent("t", "s", 0, 100).Tool(20, 30, "c1", "refund", refundArgs, "").Failed("stopped").
				Event(st.DecisionEvent, 25, st.Decision("deny", "", "", ""))
		}, "tool refund denied"},
		"the model asks again after the yes": {func(b *st.Builder) {
			run := b.Agent("t", "s", 0, 100).Event(st.DecisionEvent, 15, st.Decision("allow", "c1", "refund", ""))
			run.Chat(1, 10, refundWish, askRefund)
			run.Chat(20, 30, refundWish, st.Asks("c2", "refund", refundArgs))
			run.Tool(40, 50, "c2", "refund", refundArgs, "ok")
		}, "model, tool refund requested, model, tool refund ok explicit"},
		"the work was done in spite of a denial inside": {func(b *st.Builder) {
			b.Agent("t", "s", 0, 100).Tool(20, 30, "c1", "refund", refundArgs, "Refund RF-1 issued.").
				Event(st.DecisionEvent, 25, st.Decision("deny", "", "", ""))
		}, "tool refund ok"},
		"other words for the outcome": {refundAfter(st.Decision("APPROVED", "c1", "refund", "")), "tool refund ok explicit"},
		"another amount ran than was asked for": {func(b *st.Builder) {
			refundAfter(st.Decision("allow", "c1", "refund", ""))(b)
			b.Unsent("t").Chat(1, 5, refundWish, st.Asks("c1", "refund", `{"order":"A-1","amount":9}`))
		}, "model, tool refund ok"},
		"the schema only tidied what was asked for": {func(b *st.Builder) {
			refundAfter(st.Decision("allow", "c1", "refund", ""))(b)
			b.Unsent("t").Chat(1, 5, refundWish, st.Asks("c1", "refund", `{"order":" a-1","amount":"900"}`))
		}, "model, tool refund ok explicit"},
		"a retry under the same id": {func(b *st.Builder) {
			refundAfter(st.Decision("allow", "c1", "refund", ""))(b)
			b.Unsent("t").Tool(15, 18, "c1", "refund", refundArgs, "").Failed("timeout")
		}, "tool refund error explicit, tool refund ok explicit"},
		"an abandoned pause clears no later call": {func(b *st.Builder) {
			b.Agent("t1", "s", 0, 20).Tool(11, 12, "", "refund", refundArgs, `{"error":"This tool call requires confirmation, please approve or reject."}`)
			again := b.Agent("t2", "s", 500, 600)
			again.Chat(501, 510, refundWish, askRefund)
			again.Tool(511, 520, "", "refund", refundArgs, "ok")
		}, "tool refund waiting, model, tool refund ok"},
		"resumed with no record": {func(b *st.Builder) {
			b.Agent("t1", "s", 0, 20).Chat(1, 10, refundWish, askRefund)
			b.Agent("t2", "s", 500, 600).Tool(510, 520, "c1", "refund", refundArgs, "ok")
		}, "model, tool refund ok unobservable"},
	}.run(t)
}

func TestAPausedTaskWaits(t *testing.T) {
	b := st.New()
	b.Agent("t", "s", 0, 20).Event(st.DecisionEvent, 15, st.Decision("require_approval", "c1", "refund", "")).Chat(1, 10, refundWish, askRefund)
	if task := b.Task(); task.State != trajectory.StateWaiting || st.Outline(task) != "model, tool refund waiting" {
		t.Errorf("state %s, steps %s", task.State, st.Outline(task))
	}
	b.Agent("t2", "s", 500, 600).Chat(510, 520, refundWish, st.Says("Shall I?"), st.User("Never mind."), st.Says("Fine."))
	if task := b.Task(); task.State != trajectory.StateClosed {
		t.Errorf("state %s after the user moved on", task.State)
	}
}
