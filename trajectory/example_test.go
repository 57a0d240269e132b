package trajectory_test

import (
	"fmt"
	"log"
	"os"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/trajectory"
)

// Spans become records, and records become tasks.
func Example() {
	data, err := os.ReadFile("../examples/refund.otlp.json")
	if err != nil {
		log.Fatal(err)
	}
	traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(data)
	if err != nil {
		log.Fatal(err)
	}
	reader, err := trajectory.NewReader(trajectory.ReaderConfig{})
	if err != nil {
		log.Fatal(err)
	}
	for _, task := range trajectory.Assemble(reader.ReadTraces(traces)) {
		fmt.Println(task.ID, "of", task.Agent, "is", task.State)
		for _, step := range task.Steps {
			if step.Kind == trajectory.StepKindTool {
				fmt.Println(step.Name, step.Args, step.Status)
			}
		}
	}
	// Output:
	// conv-7 of support is closed
	// lookup_order {"order_id":"A-1001"} ok
	// issue_refund {"order_id":"A-1001","amount":900} ok
}

// A mapping reads telemetry that follows no known convention.
func ExampleMapping() {
	traces := ptrace.NewTraces()
	span := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	span.SetName("acme.action")
	span.Attributes().PutStr("acme.verb", "close_ticket")
	span.Attributes().PutStr("acme.ticket", "T-42")

	reader, err := trajectory.NewReader(trajectory.ReaderConfig{Mappings: []trajectory.Mapping{
		{Name: "acme.action", Kind: "tool", Fields: map[string]string{"name": "acme.verb", "task_id": "acme.ticket"}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	task := trajectory.Assemble(reader.ReadTraces(traces))[0]
	fmt.Println(task.ID, task.Tools())
	// Output: T-42 [close_ticket]
}
