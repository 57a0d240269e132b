// Package redactprocessor is the Collector processor that masks credentials,
// and on request personal data, in spans and log records. It belongs ahead of
// the trajectory connector, so that what is scored is what is stored.
package redactprocessor

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"
	"go.opentelemetry.io/collector/processor/processorhelper"

	"github.com/tracewarden/tracewarden/internal/intake/redact"
)

// Config says what to mask.
type Config struct {
	// Credentials are keys, tokens, private keys and passwords. They are masked by default.
	Credentials bool `mapstructure:"credentials"`
	// Emails, Cards and Phones mask email addresses, card numbers and phone numbers.
	Emails bool `mapstructure:"emails"`
	Cards  bool `mapstructure:"cards"`
	Phones bool `mapstructure:"phones"`
	// Patterns are regular expressions, by the kind that their placeholders show.
	Patterns map[string]string `mapstructure:"patterns"`
	// Secret keys the placeholders, so that a guess cannot be checked against one.
	// Emails, Cards and Phones need it.
	Secret configopaque.String `mapstructure:"secret"`
}

// Validate checks the config.
func (c *Config) Validate() error {
	_, err := c.masker()
	return err
}

func (c *Config) masker() (*redact.Masker, error) { return redact.New(redact.Options(*c)) }

// NewFactory returns the factory of the processor type "redact".
func NewFactory() processor.Factory {
	return processor.NewFactory(component.MustNewType("redact"), func() component.Config { return &Config{Credentials: true} },
		processor.WithTraces(createTraces, component.StabilityLevelBeta), processor.WithLogs(createLogs, component.StabilityLevelBeta))
}

var mutates = processorhelper.WithCapabilities(consumer.Capabilities{MutatesData: true})

func createTraces(ctx context.Context, settings processor.Settings, config component.Config, next consumer.Traces) (processor.Traces, error) {
	masker, err := config.(*Config).masker()
	if err != nil {
		return nil, err
	}
	return processorhelper.NewTraces(ctx, settings, config, next, func(_ context.Context, traces ptrace.Traces) (ptrace.Traces, error) {
		masker.Traces(traces)
		return traces, nil
	}, mutates)
}

func createLogs(ctx context.Context, settings processor.Settings, config component.Config, next consumer.Logs) (processor.Logs, error) {
	masker, err := config.(*Config).masker()
	if err != nil {
		return nil, err
	}
	return processorhelper.NewLogs(ctx, settings, config, next, func(_ context.Context, logs plog.Logs) (plog.Logs, error) {
		masker.Logs(logs)
		return logs, nil
	}, mutates)
}
