// Package outcomesreceiver is the Collector receiver behind
// POST /api/v1/tasks/{id}/outcome. It turns each request into an evaluation
// event, which is then masked, journalled and stored like any log record.
package outcomesreceiver

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/receiver"

	"github.com/tracewarden/tracewarden/internal/store"
	"github.com/tracewarden/tracewarden/internal/web"
)

// Config is empty: the web extension has the address and the authentication.
type Config struct{}

// NewFactory returns the factory of the receiver type "outcomes".
func NewFactory() receiver.Factory {
	create := func(_ context.Context, _ receiver.Settings, _ component.Config, next consumer.Logs) (receiver.Logs, error) {
		return &outcomes{next: next}, nil
	}
	return receiver.NewFactory(component.MustNewType("outcomes"),
		func() component.Config { return new(Config) }, receiver.WithLogs(create, component.StabilityLevelBeta))
}

type outcomes struct {
	component.ShutdownFunc
	next  consumer.Logs
	store *store.Service
}

func (o *outcomes) Start(_ context.Context, host component.Host) error {
	server, err := web.Find(host)
	if err != nil {
		return err
	}
	if o.store, err = store.Find(host); err != nil {
		return err
	}
	server.Handle("POST /api/v1/tasks/{id}/outcome", o)
	return nil
}
