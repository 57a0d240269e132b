// Package reliabilityexporter is the Collector exporter that turns judged tasks
// into Prometheus metrics, on the web extension's /metrics.
package reliabilityexporter

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter"
)

// Config bounds the metrics' size.
type Config struct {
	// MaxLabelValues is the most values that one label takes. Later ones are
	// counted together under "__overflow__".
	MaxLabelValues int `mapstructure:"max_label_values"`
}

// Validate checks the config.
func (c *Config) Validate() error {
	if c.MaxLabelValues < 1 {
		return errors.New("max_label_values must be 1 or more")
	}
	return nil
}

// NewFactory returns the factory of the exporter type "reliability".
func NewFactory() exporter.Factory {
	create := func(_ context.Context, settings exporter.Settings, config component.Config) (exporter.Traces, error) {
		return newReliability(config.(*Config), settings.Logger), nil
	}
	return exporter.NewFactory(component.MustNewType("reliability"),
		func() component.Config { return &Config{MaxLabelValues: 500} }, exporter.WithTraces(create, component.StabilityLevelBeta))
}
