// Package policyprocessor is the Collector processor that judges each task from
// the trajectory connector. It adds one gen_ai.evaluation.result event for each rule.
package policyprocessor

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processorhelper"

	"github.com/tracewarden/tracewarden/internal/policy/livepolicy"
	"github.com/tracewarden/tracewarden/internal/revision/nocontent"
	"github.com/tracewarden/tracewarden/internal/revision/parcel"
)

// Config names the policy.
type Config struct {
	// Rules are rule files and folders. None means the default policy. They are
	// read again when they change, and on SIGHUP.
	Rules []string `mapstructure:"rules"`
}

// NewFactory returns the factory of the processor type "policy".
func NewFactory() processor.Factory {
	return processor.NewFactory(component.MustNewType("policy"),
		func() component.Config { return new(Config) }, processor.WithTraces(create, component.StabilityLevelBeta))
}

func create(ctx context.Context, settings processor.Settings, config component.Config, next consumer.Traces) (processor.Traces, error) {
	source, err := livepolicy.Open(time.Now(), config.(*Config).Rules)
	if err != nil {
		return nil, err
	}
	judge := func(ctx context.Context, traces ptrace.Traces) (ptrace.Traces, error) {
		policy := source.State().Policy
		for span := range parcel.Items(ctx, traces) {
			if p := span.Open(); p.Task != nil {
				span.SetJudgement(nocontent.Reconcile(p, policy.Evaluate(p.Task)))
			}
		}
		return traces, nil
	}
	r := &reloader{source: source, settings: settings}
	return processorhelper.NewTraces(ctx, settings, config, next, judge,
		processorhelper.WithStart(r.start), processorhelper.WithShutdown(r.shutdown),
		processorhelper.WithCapabilities(consumer.Capabilities{MutatesData: true}))
}
