package parcel

import (
	"crypto/sha256"
	"fmt"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/internal/text/termtext"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

const (
	verdictSpan = "tracewarden.verdict"
	// These keep a span well within what backends take. 128 is the SDKs' limit on links.
	maxLinks, maxTextRunes = 128, 1000
)

// WriteVerdict writes a task's findings for people to read in a trace backend.
// Unlike a parcel, the span has no steps or records, and no nested values.
func (p *Parcel) WriteVerdict(span ptrace.Span, judgement *rules.Judgement, withContent bool) {
	task := p.Task
	// The same revision gives the same id, in any process.
	id := sha256.Sum256(fmt.Appendf(nil, "%s %q %q %d", verdictSpan, p.Key.Namespace, p.Key.ID, p.Revision))
	span.SetName(verdictSpan)
	span.SetKind(ptrace.SpanKindInternal)
	span.SetSpanID(pcommon.SpanID(id[:8]))
	placeInLastTurn(span, task)
	if judgement.Result == rules.ResultFail {
		span.Status().SetCode(ptrace.StatusCodeError)
	}

	c := writeTo(span.Attributes())
	text(c, "tracewarden.namespace", &p.Key.Namespace)
	text(c, "tracewarden.task.id", &p.Key.ID)
	integer(c, "tracewarden.revision", &p.Revision)
	text(c, "gen_ai.agent.name", &task.Agent)
	text(c, "gen_ai.agent.version", &task.Version)
	text(c, "tracewarden.case.id", &task.CaseID)
	text(c, "tracewarden.outcome", &task.Outcome)
	judgementFields(c, judgement)

	for i := range judgement.Verdicts {
		v := &judgement.Verdicts[i]
		event := span.Events().AppendEmpty()
		event.SetName(evaluationEvent)
		event.SetTimestamp(span.EndTimestamp())
		c := writeTo(event.Attributes())
		resultFields(c, v)
		if withContent {
			text(c, "gen_ai.evaluation.explanation", new(termtext.Clip(v.Reason, maxTextRunes)))
		}
		linkViolations(span, v, withContent)
	}
}

// placeInLastTurn puts the span beside the work that was last judged, and within its time.
func placeInLastTurn(span ptrace.Span, task *trajectory.Task) {
	turn := trajectory.Turn{TraceID: task.TraceIDs[0], SpanID: task.RootSpanID, Start: task.Start, Duration: task.Duration}
	if len(task.Turns) > 0 {
		turn = task.Turns[len(task.Turns)-1]
	}
	span.SetTraceID(pcommon.TraceID(decodeID(turn.TraceID, 16)))
	span.SetParentSpanID(pcommon.SpanID(decodeID(turn.SpanID, 8)))
	span.SetStartTimestamp(pcommon.NewTimestampFromTime(turn.Start))
	span.SetEndTimestamp(pcommon.NewTimestampFromTime(turn.Start.Add(turn.Duration)))
}

func linkViolations(span ptrace.Span, v *rules.Verdict, withContent bool) {
	for _, violation := range v.Violations {
		if violation.SpanID == "" {
			continue
		}
		if span.Links().Len() == maxLinks {
			span.SetDroppedLinksCount(span.DroppedLinksCount() + 1)
			continue
		}
		link := span.Links().AppendEmpty()
		link.SetTraceID(pcommon.TraceID(decodeID(violation.TraceID, 16)))
		link.SetSpanID(pcommon.SpanID(decodeID(violation.SpanID, 8)))
		c := writeTo(link.Attributes())
		text(c, "gen_ai.evaluation.name", &v.Rule)
		text(c, "tracewarden.violation.id", &violation.ID)
		if withContent {
			text(c, "tracewarden.violation.message", new(termtext.Clip(violation.Message, maxTextRunes)))
		}
	}
}
