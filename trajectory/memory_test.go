package trajectory_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	st "github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/trajectory"
)

func TestResultsOutliveTheMemoryThatIsReused(t *testing.T) {
	first := st.Capture("vercel-ai-7/approved")
	records, tasks := first.Records(), first.Tasks()
	for _, name := range st.CaptureNames()[:5] {
		st.Capture(name).Tasks()
	}
	for i, again := range first.Records() {
		if data := records[i].Bytes(); !bytes.Equal(data, again.Bytes()) || cap(data) != len(data) {
			t.Errorf("record %d changed, or has room to spare", i)
		}
	}
	if diff := cmp.Diff(first.Tasks(), tasks); diff != "" {
		t.Error(diff)
	}
}

func TestATraceOfAnySizeKnowsItsRecords(t *testing.T) {
	built := st.New()
	run := built.Agent("t", "s", 0, 1000)
	for i := range 100 {
		run.Tool(10*i, 10*i+5, fmt.Sprint("c", i), "lookup", "{}", "ok")
	}
	var trace trajectory.Trace
	records := built.Records()
	for i, record := range records {
		if !trace.Add(record) || trace.Add(record) || trace.Add(records[0]) || trace.Add(records[i/2]) {
			t.Fatalf("record %d was taken for old, or an old one for new", i)
		}
	}
}
