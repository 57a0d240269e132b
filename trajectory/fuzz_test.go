package trajectory_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/trajectory"
)

// FuzzRecord puts any record that parses among those of a recorded approval.
func FuzzRecord(f *testing.F) {
	recorded := spantest.Capture("vercel-ai-7/approved").Records()
	for _, record := range recorded {
		f.Add(record.Bytes())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		record, err := trajectory.ParseRecord(data)
		if err != nil {
			return
		}
		records := append(slices.Clone(recorded), record)
		tasks := trajectory.Assemble(records)
		slices.Reverse(records)
		if diff := cmp.Diff(tasks, trajectory.Assemble(records), cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("the order of records matters:\n%s", diff)
		}
	})
}
