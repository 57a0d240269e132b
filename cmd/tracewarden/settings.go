package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/tracewarden/tracewarden/connector/trajectoryconnector"
	"github.com/tracewarden/tracewarden/internal/chdb"
	"github.com/tracewarden/tracewarden/internal/collectorconfig"
	"github.com/tracewarden/tracewarden/internal/datadir"
	"github.com/tracewarden/tracewarden/internal/sqlquery"
	"github.com/tracewarden/tracewarden/processor/policyprocessor"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

// Where the flags' settings are in the Collector's configuration.
const (
	keyGRPC      = "receivers::otlp::protocols::grpc::endpoint"
	keyHTTP      = "receivers::otlp::protocols::http::endpoint"
	keyWeb       = "extensions::web::endpoint"
	keyDSN       = "extensions::store::dsn"
	keyEngineDir = "extensions::store::embedded::directory"
	keyConnector = "connectors::trajectory"
	keyPolicy    = "processors::policy"
)

// settings are the flags that adjust the configuration. Every command reads the
// same one, so that check judges as serve does and sql finds serve's store.
type settings struct {
	configs, rules              []string
	dataDir, dsn                string
	otlpGRPC, otlpHTTP, webAddr string
}

func (s *settings) addConfigFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&s.configs, "config", nil, "Collector YAML `file`; one with no pipelines adjusts the built-in config")
}

func (s *settings) addRulesFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&s.rules, "rules", nil, "rule file or folder at `path`; repeatable (default: the built-in policy)")
}

func (s *settings) addStoreFlags(cmd *cobra.Command, defaultDir string) {
	cmd.Flags().StringVar(&s.dataDir, "data-dir", "", "`folder` for the journal and the embedded ClickHouse (default: "+defaultDir+")")
	cmd.Flags().StringVar(&s.dsn, "clickhouse", "", "`DSN` of a ClickHouse server, such as clickhouse://user:password@host:9000 (default: embedded)")
}

const usualDataDir = "~/.local/share/tracewarden"

func (s *settings) addListenFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.otlpGRPC, "otlp-grpc", "", "`address` for OTLP over gRPC (default: 127.0.0.1:4317)")
	cmd.Flags().StringVar(&s.otlpHTTP, "otlp-http", "", "`address` for OTLP over HTTP (default: 127.0.0.1:4318)")
	cmd.Flags().StringVar(&s.webAddr, "http", "", "`address` for /metrics, /healthz and /readyz (default: 127.0.0.1:9464)")
}

func (s *settings) load(ctx context.Context) (*collectorconfig.Config, error) {
	var overrides []collectorconfig.Override
	set := func(given bool, flag, key string, value any) {
		if given {
			overrides = append(overrides, collectorconfig.Override{Flag: flag, Key: key, Value: value})
		}
	}
	set(s.rules != nil, "rules", keyPolicy+"::rules", s.rules)
	set(s.dataDir != "", "data-dir", keyConnector+"::journal::directory", datadir.Journal(s.dataDir))
	set(s.dataDir != "", "data-dir", keyEngineDir, datadir.Engine(s.dataDir))
	set(s.dsn != "", "clickhouse", keyDSN, s.dsn)
	set(s.otlpGRPC != "", "otlp-grpc", keyGRPC, s.otlpGRPC)
	set(s.otlpHTTP != "", "otlp-http", keyHTTP, s.otlpHTTP)
	set(s.webAddr != "", "http", keyWeb, s.webAddr)
	return collectorconfig.Load(ctx, s.configs, overrides)
}

func (s *settings) loadWithPolicy(ctx context.Context) (*collectorconfig.Config, *rules.Policy, error) {
	config, err := s.load(ctx)
	if err != nil {
		return nil, nil, err
	}
	policy, err := loadPolicy(config)
	return config, policy, err
}

func loadPolicy(config *collectorconfig.Config) (*rules.Policy, error) {
	var processor policyprocessor.Config
	if err := config.Decode(keyPolicy, &processor); err != nil {
		return nil, err
	}
	return rules.Load(processor.Rules...)
}

func newReader(config *collectorconfig.Config) (*trajectory.Reader, error) {
	var connector trajectoryconnector.Config
	if err := config.Decode(keyConnector, &connector); err != nil {
		return nil, err
	}
	return trajectory.NewReader(connector.Reading)
}

// openStore reaches the configured store for reading, whether or not a collector runs on it.
func openStore(ctx context.Context, config *collectorconfig.Config, progress io.Writer) (target sqlquery.Target, release func(), err error) {
	if dsn := config.Text(keyDSN); dsn != "" {
		target, err = sqlquery.FromDSN(dsn)
		return target, func() {}, err
	}
	access, release, err := chdb.Borrow(ctx, engineDir(config), progress)
	return sqlquery.FromAccess(access), release, err
}
