// Package webextension is the Collector extension that serves /metrics,
// /healthz and /readyz, and guards the page and the API.
package webextension

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/extension"

	"github.com/tracewarden/tracewarden/internal/web"
)

// Config is the Collector's usual HTTP server settings: endpoint, tls, auth and
// the rest. It adds who may use the page and the API.
type Config struct {
	// The Collector's HTTP server settings stand here too: endpoint (127.0.0.1:9464), tls, auth, cors and the rest.
	ServerConfig confighttp.ServerConfig `mapstructure:",squash"`
	// Login names the authenticator for the page and the API. Unlike auth, it
	// leaves /metrics, /healthz and /readyz open.
	Login component.ID `mapstructure:"login,omitempty"`
	// AllowedHosts are names or globs by which the page and the API are reached,
	// beyond localhost, addresses and the name in the endpoint.
	AllowedHosts []string `mapstructure:"allowed_hosts"`
}

// Validate checks the host names.
func (c *Config) Validate() (err error) {
	for _, name := range c.AllowedHosts {
		if name == "" || strings.ContainsAny(name, "/: ") {
			err = errors.Join(err, fmt.Errorf("the allowed host %q must be a name alone, such as tracewarden.example.com, with no scheme or port", name))
		}
	}
	return err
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
	c := config.(*Config)
	server := web.NewServer(c.ServerConfig, settings)
	server.Restrict(web.Access{Login: c.Login, AllowedHosts: c.AllowedHosts})
	return server, nil
}
