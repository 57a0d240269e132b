package trajectory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/trajectory"
)

func TestEveryStackGivesItsSetup(t *testing.T) {
	byStack := map[string]string{}
	for _, name := range st.CaptureNames() {
		stack, _, _ := strings.Cut(name, "/")
		for _, task := range st.Capture(name).Tasks() {
			// Strands records only its tools' names, and OpenAI Agents' bridge nothing of them for Chat Completions.
			unnamed := strings.HasSuffix(name, ".chat-completions")
			if schema := task.ToolSchemas["lookup_order"]; strings.Contains(schema, `"order_id":{"type":"string"}`) == (unnamed || stack == "strands") {
				t.Errorf("%s: the schema is %s", name, schema)
			}
			if task.Model == "" || task.PromptHash == "" || (task.ToolSetHash == "") != unnamed {
				t.Errorf("%s: model %q, prompt %q, tools %q", name, task.Model, task.PromptHash, task.ToolSetHash)
			}
			if known := byStack[stack]; known != "" && known != task.PromptHash {
				t.Errorf("%s: the prompt's hash is %s, and in another run %s", name, task.PromptHash, known)
			}
			byStack[stack] = task.PromptHash
		}
	}
}

func setUpWith(attributes ...st.Attrs) *trajectory.Task {
	b := st.New()
	run := b.Agent("t", "s", 0, 100)
	for i, a := range attributes {
		run.Chat(10*i+1, 10*i+9, st.User("hi"), st.Says("hello")).With(a)
	}
	return b.Task()
}

func offering(definitions string) st.Attrs { return st.Attrs{"gen_ai.tool.definitions": definitions} }

func TestThePromptHashIgnoresWhatVariesByRun(t *testing.T) {
	hash := func(prompt string) string {
		return setUpWith(st.Attrs{"gen_ai.system_instructions": prompt}).PromptHash
	}
	base := hash("Be brief. It is Monday, March 2nd 2026, 9:05 AM EST. User ann@a.example, session 0b9f3c2e-aaaa-4bbb-8ccc-ddddeeeeffff.")
	for prompt, same := range map[string]bool{
		"Be brief.\nIt is Fri, 25 Dec 2027 17:45:01 UTC. User bo@b.example, session 77777777-abcd-4abc-9abc-abcdefabcdef.": true,
		`[{"type":"text","content":"Be brief. It is 2026-01-01T00:00:00Z. User u_17, session 5."}]`:                        true,
		"Be thorough. It is 2026-01-01. User u_17, session 5.":                                                             false,
		"Be brief. 简短 It is 2026-01-01. User u_17, session 5.":                                                             false,
	} {
		if got := hash(prompt); got == "" || (got == base) != same {
			t.Errorf("%q gives %q, beside %q", prompt, got, base)
		}
	}
	for _, hidden := range []string{"", "__REDACTED__", `[{"type":"text","content":"Be br`} {
		if got := hash(hidden); got != "" {
			t.Errorf("%q gives %q", hidden, got)
		}
	}
}

func TestToolDefinitionsInEachProvidersForm(t *testing.T) {
	const schema = `{"title":"Pay","type":"object","required":["title"],"properties":{"title":{"type":"string","description":"d"}}}`
	want := setUpWith(offering(`[{"name":"pay","description":"Pays","parameters":` + schema + `},"look"]`))
	if got := want.ToolSchemas["pay"]; got != `{"properties":{"title":{"type":"string"}},"required":["title"],"type":"object"}` {
		t.Errorf("the schema is %s", got)
	}
	for _, form := range []string{
		`["look",{"type":"function","function":{"name":"pay","description":"Pays","parameters":%s}}]`,
		`[{"name":"look"},{"name":"pay","description":"Pays","input_schema":%s}]`,
		`[{"functionDeclarations":[{"name":"look"},{"name":"pay","description":"Pays","parametersJsonSchema":%s}]}]`,
		`[{"type":"look"},{"name":"pay","description":"Pays","parameters":%q}]`,
	} {
		got := setUpWith(offering(fmt.Sprintf(form, schema)))
		if got.ToolSetHash != want.ToolSetHash || !cmp.Equal(got.ToolSchemas, want.ToolSchemas) {
			t.Errorf("%s gives %s and %v, want %s", form, got.ToolSetHash, got.ToolSchemas, want.ToolSetHash)
		}
	}
	if reworded := setUpWith(offering(`[{"name":"pay","description":"Refunds","parameters":` + schema + `},"look"]`)); reworded.ToolSetHash == want.ToolSetHash {
		t.Error("a new description left the hash as it was")
	}
}

func TestACutListOfToolsIsAGap(t *testing.T) {
	task := setUpWith(offering(`[{"name":"a","parameters":{"type":"object"}},{"name":"b","parameters":{"required":["x"`))
	if len(task.ToolSchemas) != 1 || task.ToolSetHash != "" || !task.HasGap(trajectory.GapTruncatedContent) {
		t.Errorf("schemas %v, hash %q, gaps %v", task.ToolSchemas, task.ToolSetHash, task.Gaps)
	}
}

func TestAToolThatIsDefinedTwiceTakesEitherSchema(t *testing.T) {
	task := setUpWith(offering(`[{"name":"a","parameters":{"required":["x"]}}]`), offering(`[{"name":"a","parameters":{"required":["y"]}}]`))
	if got := task.ToolSchemas["a"]; got != `{"anyOf":[{"required":["x"]},{"required":["y"]}]}` {
		t.Errorf("the schema is %s", got)
	}
}

func TestASpansNameIsNoModel(t *testing.T) {
	b := st.New()
	b.Agent("t", "s", 0, 100).Child("chat", 1, 2, st.Attrs{"gen_ai.operation.name": "chat"})
	if task := b.Task(); task.Model != "" {
		t.Errorf("the model is %q", task.Model)
	}
}
