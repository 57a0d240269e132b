// Command peer is the stock Collector that the benchmark compares Tracewarden with.
package main

import (
	"context"
	"errors"
	"log"

	"github.com/open-telemetry/opentelemetry-collector-contrib/exporter/clickhouseexporter"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/exporter"
	"go.opentelemetry.io/collector/otelcol"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/service/telemetry/otelconftelemetry"
)

func main() {
	collector, err := otelcol.NewCollector(otelcol.CollectorSettings{
		BuildInfo: component.NewDefaultBuildInfo(), Factories: components,
		ConfigProviderSettings: otelcol.ConfigProviderSettings{ResolverSettings: confmap.ResolverSettings{
			URIs: []string{"env:PEER_CONFIG"}, ProviderFactories: []confmap.ProviderFactory{envprovider.NewFactory()},
		}},
	})
	if err == nil {
		err = collector.Run(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
}

func components() (otelcol.Factories, error) {
	factories := otelcol.Factories{Telemetry: otelconftelemetry.NewFactory()}
	var errs [2]error
	factories.Receivers, errs[0] = otelcol.MakeFactoryMap(otlpreceiver.NewFactory())
	factories.Exporters, errs[1] = otelcol.MakeFactoryMap(clickhouseexporter.NewFactory(), newDiscardFactory())
	return factories, errors.Join(errs[:]...)
}

// discard is the exporter of the ceiling, which only receives.
type discard struct {
	component.StartFunc
	component.ShutdownFunc
	consumer.Traces
}

func newDiscardFactory() exporter.Factory {
	create := func(context.Context, exporter.Settings, component.Config) (exporter.Traces, error) {
		return discard{Traces: consumertest.NewNop()}, nil
	}
	return exporter.NewFactory(component.MustNewType("discard"),
		func() component.Config { return new(struct{}) }, exporter.WithTraces(create, component.StabilityLevelStable))
}
