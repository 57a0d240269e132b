package trajectory

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// findGaps notes where the telemetry is known to fall short.
func findGaps(task *Task, t *tree) {
	note := func(kind GapKind, format string, args ...any) {
		if !slices.ContainsFunc(task.Gaps, func(g Gap) bool { return g.Kind == kind }) {
			task.Gaps = append(task.Gaps, Gap{Kind: kind, Detail: fmt.Sprintf(format, args...)})
		}
	}
	for _, n := range t.nodes {
		switch {
		case n.Kind == facts.KindOther:
		case n.evidence() == EvidenceLost:
			note(GapUnfinishedTrace, "the end of trace %s never arrived: flush the tracer before the process exits, and send every span here", n.run.id)
		case n.run.trace.hasRoot && !n.run.arriving && !n.Log && n.parent == nil && n.Parent != [8]byte{}:
			note(GapBrokenTree, "the parent of span %s never arrived: sample and filter whole traces, not single spans", n.spanID())
		}
		if n.Dropped && n.Kind != facts.KindOther {
			note(GapDroppedAttributes, "span %s lost attributes or events: %s", n.spanID(), task.Advice(NeedRoom))
		}
		if !n.Dropped && !n.folded && slices.Contains([]facts.Capture{n.Prompt.Capture, n.Reply.Text.Capture, n.Args.Capture, n.Output.Capture}, facts.Truncated) {
			note(GapTruncatedContent, "a value of span %s is cut short: %s", n.spanID(), task.Advice(NeedRoom))
		}
		if n.Sampled {
			note(GapSampled, "trace %s was picked by a sampler, which drops others: send every trace here", n.run.id)
		}
	}
	sawTools := slices.ContainsFunc(task.Steps, func(s Step) bool { return s.Kind == StepKindTool || s.Kind == StepKindHandoff })
	for _, n := range t.nodes {
		if n.is(facts.KindModel) && n.WantsTools && !sawTools && !n.run.arriving {
			note(GapUnrecordedCalls, "model call %s asked for tools, and no span or message says which: instrument the tools, or capture message content", n.spanID())
		}
	}
	slices.SortFunc(task.Gaps, func(a, b Gap) int { return strings.Compare(string(a.Kind), string(b.Kind)) })
}
