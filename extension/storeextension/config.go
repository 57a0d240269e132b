package storeextension

import (
	"errors"

	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/tracewarden/tracewarden/internal/chdsn"
)

// Config says which ClickHouse to use.
type Config struct {
	// DSN names a ClickHouse server, in clickhouse-go's form. Empty runs the embedded engine.
	DSN      configopaque.String `mapstructure:"dsn"`
	Embedded EmbeddedConfig      `mapstructure:"embedded"`
}

// EmbeddedConfig sets up the embedded engine.
type EmbeddedConfig struct {
	// Directory holds its data and passwords.
	Directory string `mapstructure:"directory"`
	// TCPPort and HTTPPort are on loopback. 0 keeps the last run's if it is free, else picks one.
	TCPPort  uint16 `mapstructure:"tcp_port"`
	HTTPPort uint16 `mapstructure:"http_port"`
}

// Validate checks the config.
func (c *Config) Validate() error {
	if c.DSN != "" {
		_, err := chdsn.Parse(string(c.DSN))
		return err
	}
	if c.Embedded.Directory == "" {
		return errors.New("set dsn, or embedded::directory")
	}
	return nil
}
