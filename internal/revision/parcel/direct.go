package parcel

import (
	"context"
	"iter"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/tracewarden/tracewarden/rules"
)

// Item is a parcel on its way through a pipeline. What it returns is shared: copy before changing.
type Item interface {
	// Open returns the parcel. Only Records is sure to give its records.
	Open() *Parcel
	Records() []Record
	// Judgement is a policy's findings. A task that met no policy is unknown.
	Judgement() *rules.Judgement
	SetJudgement(rules.Judgement)
}

type directKey struct{}

// Hand passes parcels as they are, beside empty traces. It spares the writing and
// reading of OTLP, and suits only a pipeline of Tracewarden's own components.
func Hand(ctx context.Context, parcels []*Parcel) (context.Context, ptrace.Traces) {
	items := make([]direct, len(parcels))
	for i, p := range parcels {
		items[i].parcel = p
	}
	return context.WithValue(ctx, directKey{}, items), ptrace.NewTraces()
}

// Items yields the parcels that were handed over or packed.
func Items(ctx context.Context, traces ptrace.Traces) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		items, _ := ctx.Value(directKey{}).([]direct)
		for i := range items {
			if !yield(&items[i]) {
				return
			}
		}
		for span := range Spans(traces) {
			if !yield(span) {
				return
			}
		}
	}
}

type direct struct {
	parcel    *Parcel
	judgement *rules.Judgement
}

func (d *direct) Open() *Parcel     { return d.parcel }
func (d *direct) Records() []Record { return d.parcel.Records }

func (d *direct) Judgement() *rules.Judgement {
	if d.judgement == nil {
		return &rules.Judgement{Result: rules.ResultUnknown}
	}
	return d.judgement
}

func (d *direct) SetJudgement(judgement rules.Judgement) {
	if judgement.Corrected != nil {
		d.parcel = new(*d.parcel)
		d.parcel.Task, judgement.Corrected = judgement.Corrected, nil
	}
	d.judgement = &judgement
}
