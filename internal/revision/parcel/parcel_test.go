package parcel_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/internal/revision/parcel"
	"github.com/tracewarden/tracewarden/internal/spantest"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

// filled sets every field to a value of its own, so that a field which the codec forgets shows as a difference.
func filled[T any](t *testing.T) *T {
	n := 0
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		n++
		switch kind := v.Kind(); {
		case v.Type() == reflect.TypeFor[time.Time]():
			v.Set(reflect.ValueOf(spantest.Epoch.Add(time.Duration(n))))
		case v.CanInt() || v.CanUint() || v.CanFloat():
			v.Set(reflect.ValueOf(n).Convert(v.Type()))
		case kind == reflect.String:
			v.SetString(fmt.Sprint("text", n))
		case kind == reflect.Bool:
			v.SetBool(true)
		case kind == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case kind == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
			fill(v.Index(0))
			fill(v.Index(1))
		case kind == reflect.Map:
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(key)
			fill(value)
			v.Set(reflect.MakeMap(v.Type()))
			v.SetMapIndex(key, value)
		case kind == reflect.Struct:
			for _, field := range v.Fields() {
				fill(field)
			}
		default:
			t.Fatalf("cannot fill a %s", v.Type())
		}
	}
	value := new(T)
	fill(reflect.ValueOf(value).Elem())
	return value
}

// travel packs a parcel, and takes it through OTLP's wire form.
func travel(t *testing.T, p *parcel.Parcel, judgements ...rules.Judgement) parcel.Span {
	t.Helper()
	traces := parcel.Pack([]*parcel.Parcel{p})
	for _, judgement := range judgements {
		slices.Collect(parcel.Spans(traces))[0].SetJudgement(judgement)
	}
	wire, err := new(ptrace.ProtoMarshaler).MarshalTraces(traces)
	if err == nil {
		traces, err = new(ptrace.ProtoUnmarshaler).UnmarshalTraces(wire)
	}
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(parcel.Spans(traces))[0]
}

func wantSame(t *testing.T, sent, received any) {
	t.Helper()
	if diff := cmp.Diff(sent, received, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-sent +received):\n%s", diff)
	}
}

func TestEveryFieldSurvives(t *testing.T) {
	whole, retired := filled[parcel.Parcel](t), filled[parcel.Parcel](t)
	whole.Task.Key, whole.Task.TraceIDs = whole.Key, whole.TraceIDs
	whole.Records[0].Digest = 1<<64 - 1
	retired.Task = nil
	for _, sent := range []*parcel.Parcel{whole, retired, {}} {
		span := travel(t, sent)
		received := span.Open()
		received.Records = span.Records()
		wantSame(t, sent, received)
	}
}

func TestJudgementSurvivesAndReplacesAnEarlierOne(t *testing.T) {
	p, judgement := filled[parcel.Parcel](t), *filled[rules.Judgement](t)
	if got := travel(t, p).Judgement(); got.Result != rules.ResultUnknown {
		t.Errorf("a task that met no policy is %s", got.Result)
	}
	span := travel(t, p, rules.Judgement{Result: rules.ResultPass, Verdicts: []rules.Verdict{{Rule: "earlier"}}}, judgement)
	wantSame(t, judgement.Corrected.Steps, span.Open().Task.Steps)
	judgement.Corrected = nil
	wantSame(t, &judgement, span.Judgement())
}

func TestCapturedTasksSurviveAndShowInsideTheirTraces(t *testing.T) {
	for _, name := range spantest.CaptureNames() {
		task := spantest.Capture(name).Task()
		p := &parcel.Parcel{Key: task.Key, TraceIDs: task.TraceIDs, Task: task}
		wantSame(t, p, travel(t, p).Open())
		span := parcel.Pack([]*parcel.Parcel{p}).ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
		wantSame(t, []string{task.TraceIDs[0], task.RootSpanID}, []string{span.TraceID().String(), span.ParentSpanID().String()})
	}
}

func TestParcelsAndAgentsSpansAreNotMistakenForEachOther(t *testing.T) {
	b := spantest.Capture("strands/clean")
	if found := slices.Collect(parcel.Spans(b.Traces)); len(found) > 0 {
		t.Errorf("found %d parcels among an agent's spans", len(found))
	}
	task := b.Task()
	b.Traces = parcel.Pack([]*parcel.Parcel{{Key: task.Key, TraceIDs: task.TraceIDs, Task: task}})
	wantSame(t, []*trajectory.Task{}, b.Tasks())
}
