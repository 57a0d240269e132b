package parcel

import (
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/rules"
)

const (
	evaluationEvent = "gen_ai.evaluation.result"
	verdictKey      = "tracewarden.verdict"
)

// SetJudgement writes a policy's findings into the parcel, in place of any earlier ones.
func (s Span) SetJudgement(judgement rules.Judgement) {
	s.span.Events().RemoveIf(func(event ptrace.SpanEvent) bool { return event.Name() == evaluationEvent })
	s.span.Attributes().PutStr(verdictKey, string(judgement.Result))
	if task := judgement.Corrected; task != nil {
		s.span.Events().RemoveIf(func(event ptrace.SpanEvent) bool { return event.Name() == stepEvent })
		writeEvents(s.span, stepEvent, task.Steps, stepFields)
	}
	writeEvents(s.span, evaluationEvent, judgement.Verdicts, verdictFields)
}

// Judgement reads a policy's findings. A task that met no policy is unknown.
func (s Span) Judgement() *rules.Judgement {
	judgement := &rules.Judgement{Result: rules.ResultUnknown, Verdicts: readEvents(s.span, evaluationEvent, verdictFields)}
	text(readFrom(s.span.Attributes()), verdictKey, &judgement.Result)
	return judgement
}

var scores = map[rules.Result]*float64{rules.ResultPass: new(1.0), rules.ResultFail: new(0.0)}

func verdictFields(c codec, v *rules.Verdict) {
	text(c, "gen_ai.evaluation.name", &v.Rule)
	text(c, "gen_ai.evaluation.score.label", &v.Result)
	optionalNumber(c, "gen_ai.evaluation.score.value", new(scores[v.Result]))
	text(c, "gen_ai.evaluation.explanation", &v.Reason)
	text(c, "tracewarden.rule.version", &v.RuleVersion)
	text(c, "tracewarden.rule.severity", &v.Severity)
	integer(c, "tracewarden.rule.errors", &v.Errors)
	list(c, "tracewarden.violations", &v.Violations, violationFields)
	list(c, "tracewarden.attempts", &v.Attempts, violationFields)
}

func violationFields(c codec, v *rules.Violation) {
	text(c, "id", &v.ID)
	text(c, "message", &v.Message)
	integer(c, "position", &v.Position)
	text(c, "trace_id", &v.TraceID)
	text(c, "span_id", &v.SpanID)
	text(c, "sentence", &v.Sentence)
}
