package chat

import (
	"reflect"
	"testing"

	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// FuzzMessages wants the same from a list each time that it is read, since a task is a function of its spans.
func FuzzMessages(f *testing.F) {
	for _, seed := range []string{
		`[{"role":"user","parts":[{"type":"text","content":"hi"}]},{"role":"assistant","parts":[{"type":"tool_call","id":"a","name":"f","arguments":{}}]},{"role":"tool","parts":[{"type":"tool_call_response","id":"a","response":"x"}]}]`,
		`{"messages":[{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]},{"role":"tool","tool_call_id":"a","content":"cut`,
		`[{"role":"assistant","content":[{"type":"tool-approval-request","approvalId":"p","toolCallId":"a"}]},{"role":"tool","content":[{"type":"tool-approval-response","approvalId":"p","approved":true}]}]`,
		`{"contents":[{"role":"model","parts":[{"function_call":{"name":"f"}}]},{"role":"user","content":[{"type":"tool_result","is_error":true}]}]}`,
		`[{"type":"function","function":{"name":"f","parameters":{"type":"object"}}}]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		read := func() []any {
			list := ParseListOrText(nil, facts.NewText(text), RoleUnknown)
			prompt, asked := list.Prompt()
			reply, decided := list.Reply()
			last, _ := list.Last().Reply()
			return []any{prompt, asked, reply, decided, last, PartsText(text), Tools(text), Schema(text)}
		}
		if first, second := read(), read(); !reflect.DeepEqual(first, second) {
			t.Errorf("got %+v, then %+v", first, second)
		}
	})
}
