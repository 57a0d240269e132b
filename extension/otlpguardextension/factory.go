// Package otlpguardextension is a middleware for the upstream OTLP receiver. It
// gives malformed and oversized requests the answers that the OTLP specification
// asks for, refuses JSON nested deeply enough to exhaust the stack, and counts
// what is refused before any pipeline sees it.
package otlpguardextension

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension"

	"github.com/tracewarden/tracewarden/internal/web"
)

// Config is empty: the receiver's own settings hold the limits.
type Config struct{}

// NewFactory returns the factory of the extension type "otlp_guard".
func NewFactory() extension.Factory {
	return extension.NewFactory(component.MustNewType("otlp_guard"),
		func() component.Config { return new(Config) }, create, component.StabilityLevelBeta)
}

// The reasons for refusing a request.
const (
	malformed = "malformed"
	tooLarge  = "too_large"
)

type guard struct {
	component.ShutdownFunc
	id      component.ID
	refused *prometheus.CounterVec
}

func create(_ context.Context, settings extension.Settings, _ component.Config) (extension.Extension, error) {
	refused := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "tracewarden_refused_requests_total", Help: "OTLP requests that could not be read. Senders do not retry them.",
	}, []string{"transport", "reason"})
	for _, transport := range []string{"grpc", "http"} {
		refused.WithLabelValues(transport, malformed)
		refused.WithLabelValues(transport, tooLarge)
	}
	return &guard{id: settings.ID, refused: refused}, nil
}

func (g *guard) Start(_ context.Context, host component.Host) error {
	return web.ExposeHealth(host, g.id, g.refused)
}
