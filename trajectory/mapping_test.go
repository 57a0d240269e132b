package trajectory_test

import (
	"strings"
	"testing"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/trajectory"
)

func TestInHouseTelemetry(t *testing.T) {
	config := trajectory.ReaderConfig{Mappings: []trajectory.Mapping{
		{Fields: map[string]string{"task_id": "acme.ticket", "version": "acme.build"}},
		{Name: "handle ticket", Kind: "agent", Fields: map[string]string{"name": "acme.bot", "input": "acme.question", "outcome": "acme.solved"}},
		{Where: map[string]string{"acme.type": "llm"}, Kind: "model", Fields: map[string]string{
			"output": "acme.reply", "input_tokens": "acme.in", "output_tokens": "acme.out",
		}},
		{Name: "action *", Kind: "tool", FailedWhen: map[string]string{"acme.status": "fail*"}, Fields: map[string]string{
			"name": "acme.action", "call_id": "acme.id", "args": "acme.arg.*", "output": "acme.result",
		}},
		{Name: "acme.review", Kind: "decision", Fields: map[string]string{"decision": "verdict", "call_id": "acme.id", "approver": "reviewer"}},
	}}
	b := st.New()
	b.Resource["acme.build"] = "77"
	run := b.Root("t", "handle ticket", 0, 100, st.Attrs{"acme.ticket": "T-9", "acme.bot": "helpdesk", "acme.question": "Refund me", "acme.solved": true})
	run.Log("acme.review", 5, st.Attrs{"acme.id": "a1", "verdict": "APPROVED", "reviewer": "ann"})
	run.Child("action run", 10, 20, st.Attrs{"acme.action": "refund", "acme.id": "a1", "acme.arg.amount": 900, "acme.arg.order": "A-1", "acme.result": "paid"})
	run.Child("action run", 30, 40, st.Attrs{"acme.action": "email", "acme.status": "failed"})
	run.Child("think", 50, 60, st.Attrs{"acme.type": "llm", "acme.reply": "Refunded.", "acme.in": 70, "acme.out": 3})

	if tasks := b.Tasks(); len(tasks) != 0 {
		t.Fatalf("%d tasks with no mapping", len(tasks))
	}
	task := trajectory.Assemble(b.RecordsWith(config))[0]
	checkGist(t, task, gist{
		ID: "T-9", Agent: "helpdesk", Steps: "tool refund ok explicit, tool email error, model",
		Usage: "1 calls, 70 in", Answer: "Refunded.", Requests: []string{"Refund me"},
	})
	if refund := task.Steps[0]; refund.Args != `{"amount":900,"order":"A-1"}` || refund.Output != "paid" || refund.Approver() != "ann" {
		t.Errorf("refund: %+v", refund)
	}
	if task.Version != "77" || task.Outcome != trajectory.OutcomeSuccess {
		t.Errorf("version %q, outcome %s", task.Version, task.Outcome)
	}
}

func TestAMappingCanAddToADialect(t *testing.T) {
	b := st.New()
	b.Agent("t", "s", 0, 10).Tool(1, 2, "", "refund", "", "ok").With(st.Attrs{"acme.args": refundArgs})
	records := b.RecordsWith(trajectory.ReaderConfig{Mappings: []trajectory.Mapping{{Fields: map[string]string{"args": "acme.args"}}}})
	if args := trajectory.Assemble(records)[0].Steps[0].Args; args != refundArgs {
		t.Errorf("args %q", args)
	}
}

func TestBadReaderConfig(t *testing.T) {
	for want, config := range map[string]trajectory.ReaderConfig{
		`mapping 1: unknown kind "tol": did you mean "tool"?`: {Mappings: []trajectory.Mapping{{Name: "x", Kind: "tol"}}},
		`unknown field "outptu": did you mean "output"?`:      {Mappings: []trajectory.Mapping{{Fields: map[string]string{"outptu": "x"}}}},
		"every span would be a tool":                          {Mappings: []trajectory.Mapping{{Kind: "tool"}}},
		"needs fields::decision":                              {Mappings: []trajectory.Mapping{{Name: "x", Kind: "decision"}}},
		"not a valid pattern":                                 {Mappings: []trajectory.Mapping{{Name: "[", Kind: "tool"}}},
		"my-model":                                            {Prices: map[string]trajectory.Price{"my-model": {Input: new(1.0)}}},
	} {
		if _, err := trajectory.NewReader(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
