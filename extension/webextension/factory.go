// Package webextension is the Collector extension that serves /metrics,
// /healthz and /readyz.
package webextension

import (
	"context"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/extension"

	"github.com/tracewarden/tracewarden/internal/web"
)

// Config is the Collector's usual HTTP server settings: endpoint, tls, auth and the rest.
type Config struct {
	ServerConfig confighttp.ServerConfig `mapstructure:",squash"`
}

// NewFactory returns the factory of the extension type "web".
func NewFactory() extension.Factory {
	return extension.NewFactory(component.MustNewType("web"), defaultConfig, create, component.StabilityLevelBeta)
}

func defaultConfig() component.Config {
	server := confighttp.NewDefaultServerConfig()
	server.NetAddr.Endpoint = "127.0.0.1:9464"
	return &Config{ServerConfig: server}
}

func create(_ context.Context, settings extension.Settings, config component.Config) (extension.Extension, error) {
	return web.NewServer(config.(*Config).ServerConfig, settings), nil
}
