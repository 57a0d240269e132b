// Package demo is a scripted support agent, instrumented with the OpenTelemetry
// Go SDK. It runs in two versions side by side, and the newer is worse.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// Policy is the rule file that the agent is judged by.
//
//go:embed policy.yaml
var Policy []byte

type release struct {
	version   string
	faultRate float64
	provider  *sdktrace.TracerProvider
	faults    int
}

// Agent plays tasks. It is not safe for concurrent use.
type Agent struct {
	releases []*release
	random   *rand.Rand
	// prefix keeps one demo's tasks apart from an earlier one's in the same store.
	prefix string
	played int
}

// NewAgent returns an agent that exports to an OTLP gRPC endpoint.
func NewAgent(ctx context.Context, endpoint string, now time.Time) (*Agent, error) {
	a := &Agent{
		releases: []*release{{version: "1.4", faultRate: 0.02}, {version: "1.5", faultRate: 0.25}},
		random:   rand.New(rand.NewPCG(14, 15)), prefix: "ticket-" + now.Format("0102-150405"),
	}
	for _, r := range a.releases {
		// The URL form overrides any OTEL_EXPORTER_OTLP_* setting meant for a real backend.
		exporter, err := otlptracegrpc.New(ctx, otlptracegrpc.WithEndpointURL("http://"+endpoint))
		if err != nil {
			return nil, err
		}
		r.provider = sdktrace.NewTracerProvider(
			sdktrace.WithSampler(sdktrace.AlwaysSample()),
			sdktrace.WithBatcher(exporter, sdktrace.WithBatchTimeout(200*time.Millisecond)),
			sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", agentName), attribute.String("service.version", r.version))))
	}
	return a, nil
}

// PlayTask plays the next task, as one that began a little before now. The
// worse version opens with one fault of each kind, so that there is something
// to see at once.
func (a *Agent) PlayTask(ctx context.Context, now time.Time) {
	r := a.releases[a.played%len(a.releases)]
	a.played++
	play := healthyScripts[a.random.IntN(len(healthyScripts))]
	if a.random.Float64() < r.faultRate || r == a.releases[1] && r.faults < len(faultyScripts) {
		play = faultyScripts[r.faults%len(faultyScripts)]
		r.faults++
	}
	task := &run{
		ctx: ctx, tracer: r.provider.Tracer("demo-agent"),
		conversation: fmt.Sprintf("%s-%d", a.prefix, a.played), clock: now.Add(-10 * time.Second),
	}
	play(task, fmt.Sprintf("A-%d", 1000+a.random.IntN(9000)), a.random)
}

// Close exports what is left.
func (a *Agent) Close(ctx context.Context) (err error) {
	for _, r := range a.releases {
		err = errors.Join(err, r.provider.Shutdown(ctx))
	}
	return err
}
