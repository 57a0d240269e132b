// Package policyprocessor is the Collector processor that judges each task from
// the trajectory connector. It adds one gen_ai.evaluation.result event for each rule.
package policyprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processorhelper"

	"github.com/tracewarden/tracewarden/internal/parcel"
	"github.com/tracewarden/tracewarden/rules"
)

// Config names the policy.
type Config struct {
	// Rules are rule files and folders. None means the default policy.
	Rules []string `mapstructure:"rules"`
}

// NewFactory returns the factory of the processor type "policy".
func NewFactory() processor.Factory {
	return processor.NewFactory(component.MustNewType("policy"),
		func() component.Config { return new(Config) }, processor.WithTraces(create, component.StabilityLevelBeta))
}

func create(ctx context.Context, settings processor.Settings, config component.Config, next consumer.Traces) (processor.Traces, error) {
	policy, err := rules.Load(config.(*Config).Rules...)
	if err != nil {
		return nil, err
	}
	judge := func(_ context.Context, traces ptrace.Traces) (ptrace.Traces, error) {
		for span := range parcel.Spans(traces) {
			if task := span.Open().Task; task != nil {
				span.SetJudgement(policy.Evaluate(task))
			}
		}
		return traces, nil
	}
	return processorhelper.NewTraces(ctx, settings, config, next, judge,
		processorhelper.WithCapabilities(consumer.Capabilities{MutatesData: true}))
}
