package main

import (
	"github.com/tracewarden/tracewarden/connector/trajectoryconnector"
	"github.com/tracewarden/tracewarden/internal/host/collectorconfig"
	"github.com/tracewarden/tracewarden/trajectory"
)

// taskLimits are the collector's, so that a command cuts a task where serve would.
func taskLimits(config *collectorconfig.Config) (trajectory.Limits, error) {
	connector := trajectoryconnector.NewFactory().CreateDefaultConfig().(*trajectoryconnector.Config)
	err := config.Decode(keyConnector, connector)
	return connector.TaskLimits(), err
}
