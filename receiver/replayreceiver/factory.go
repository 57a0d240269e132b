// Package replayreceiver is a Collector receiver that reads traces, logs and
// chat transcripts from files.
package replayreceiver

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/receiverhelper"

	"github.com/tracewarden/tracewarden/internal/intake/tracefile"
)

const dataFormat = "file"

// NewFactory returns the factory of the receiver type "replay". The traces and
// the logs receiver each read the files, and keep their own signal.
func NewFactory() receiver.Factory {
	return receiver.NewFactory(
		component.MustNewType("replay"),
		func() component.Config { return &Config{PollInterval: time.Second} },
		receiver.WithTraces(createTraces, component.StabilityLevelBeta),
		receiver.WithLogs(createLogs, component.StabilityLevelBeta),
	)
}

func createTraces(_ context.Context, settings receiver.Settings, config component.Config, next consumer.Traces) (receiver.Traces, error) {
	report, err := newObsReport(settings)
	if err != nil {
		return nil, err
	}
	return newReplay(config.(*Config), settings.Logger, func(ctx context.Context, batch tracefile.Batch) error {
		traces, count := batch.Traces, batch.Traces.SpanCount()
		if count == 0 {
			return nil
		}
		if next.Capabilities().MutatesData { // a retry needs the batch as it was
			traces = ptrace.NewTraces()
			batch.Traces.CopyTo(traces)
		}
		ctx = report.StartTracesOp(ctx)
		err := next.ConsumeTraces(ctx, traces)
		report.EndTracesOp(ctx, dataFormat, count, err)
		return err
	}), nil
}

func createLogs(_ context.Context, settings receiver.Settings, config component.Config, next consumer.Logs) (receiver.Logs, error) {
	report, err := newObsReport(settings)
	if err != nil {
		return nil, err
	}
	return newReplay(config.(*Config), settings.Logger, func(ctx context.Context, batch tracefile.Batch) error {
		logs, count := batch.Logs, batch.Logs.LogRecordCount()
		if count == 0 {
			return nil
		}
		if next.Capabilities().MutatesData {
			logs = plog.NewLogs()
			batch.Logs.CopyTo(logs)
		}
		ctx = report.StartLogsOp(ctx)
		err := next.ConsumeLogs(ctx, logs)
		report.EndLogsOp(ctx, dataFormat, count, err)
		return err
	}), nil
}

func newObsReport(settings receiver.Settings) (*receiverhelper.ObsReport, error) {
	return receiverhelper.NewObsReport(receiverhelper.ObsReportSettings{
		ReceiverID: settings.ID, LongLivedCtx: true, ReceiverCreateSettings: settings,
	})
}
