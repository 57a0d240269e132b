package storeextension

import (
	"context"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.uber.org/zap"
)

var _ extensioncapabilities.ConfigSnapshotWatcher = (*storeExtension)(nil)

// NotifyConfigSnapshot warns of pipelines that would lose spans or never store
// them. Only an extension is shown the whole config.
func (e *storeExtension) NotifyConfigSnapshot(_ context.Context, snapshot extensioncapabilities.ConfigSnapshot) error {
	section, err := snapshot.Effective().Sub("service::pipelines")
	if err != nil {
		return err
	}
	var pipelines map[string]struct {
		Receivers  []string `mapstructure:"receivers"`
		Processors []string `mapstructure:"processors"`
		Exporters  []string `mapstructure:"exporters"`
	}
	if err := section.Unmarshal(&pipelines); err != nil {
		return err
	}
	stores := false
	for name, p := range pipelines {
		stores = stores || hasType(p.Exporters, "verdicts")
		if hasType(p.Exporters, "trajectory") && hasType(p.Processors, "batch") {
			e.settings.Logger.Warn("The batch processor acknowledges spans before the journal has them, so a crash can lose spans. "+
				"Remove it from the pipeline that leads to trajectory", zap.String("pipeline", name))
		}
	}
	if !stores {
		e.settings.Logger.Warn("No pipeline has the verdicts exporter, so nothing is stored and the journal will fill")
	}
	return nil
}

func hasType(ids []string, componentType string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return id == componentType || strings.HasPrefix(id, componentType+"/") })
}
