package replayreceiver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configFor(t *testing.T, content string) *Config {
	config := NewFactory().CreateDefaultConfig().(*Config)
	config.Paths = []string{filepath.Join(t.TempDir(), "f.jsonl")}
	check(t, os.WriteFile(config.Paths[0], []byte(content), 0o600))
	check(t, config.Validate())
	return config
}

func TestEachSignalGetsItsData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := configFor(t, line("a")+"oops\n"+`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{}]}]}]}`)
		factory, traces, logs := NewFactory(), new(consumertest.TracesSink), new(consumertest.LogsSink)
		settings := receivertest.NewNopSettings(factory.Type())
		core, logged := observer.New(zap.WarnLevel)
		settings.Logger = zap.New(core)
		tracesReceiver, err := factory.CreateTraces(t.Context(), settings, config, traces)
		check(t, err)
		logsReceiver, err := factory.CreateLogs(t.Context(), settings, config, logs)
		check(t, err)
		check(t, errors.Join(tracesReceiver.Start(t.Context(), nil), logsReceiver.Start(t.Context(), nil)))
		synctest.Wait()
		check(t, errors.Join(tracesReceiver.Shutdown(t.Context()), logsReceiver.Shutdown(t.Context())))
		if traces.SpanCount() != 1 || len(traces.AllTraces()) != 1 || logs.LogRecordCount() != 1 || logged.Len() != 2 {
			t.Errorf("%d spans, %d log records, %d warnings", traces.SpanCount(), logs.LogRecordCount(), logged.Len())
		}
	})
}

func TestRetriesUntilTakenOrRefusedForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := configFor(t, line("a")+line("b")+line("c"))
		config.Follow = true
		busy := errors.New("busy")
		answers := []error{busy, busy, nil, consumererror.NewPermanent(busy), nil}
		offered := make(chan string, 1000)
		next, err := consumer.NewTraces(func(_ context.Context, traces ptrace.Traces) error {
			span := traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
			offered <- span.Name()
			span.SetName("changed")
			if len(answers) == 0 {
				return busy
			}
			answer := answers[0]
			answers = answers[1:]
			return answer
		}, consumer.WithCapabilities(consumer.Capabilities{MutatesData: true}))
		check(t, err)
		r, err := NewFactory().CreateTraces(t.Context(), receivertest.NewNopSettings(NewFactory().Type()), config, next)
		check(t, err)
		check(t, r.Start(t.Context(), nil))
		got := <-offered + <-offered + <-offered + <-offered + <-offered
		synctest.Wait()
		check(t, os.WriteFile(config.Paths[0], []byte(line("d")), 0o600))
		if got += <-offered + <-offered; got != "aaabcdd" {
			t.Errorf("offered %q", got)
		}
		check(t, errors.Join(r.Shutdown(t.Context()), r.Shutdown(t.Context())))
	})
}

func TestMissingPathFailsAtStart(t *testing.T) {
	config := &Config{Paths: []string{filepath.Join(t.TempDir(), "absent")}, PollInterval: time.Second}
	r, err := NewFactory().CreateTraces(t.Context(), receivertest.NewNopSettings(NewFactory().Type()), config, consumertest.NewNop())
	check(t, err)
	if err := r.Start(t.Context(), nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("Start: %v", err)
	}
	check(t, r.Shutdown(t.Context()))
}

func TestValidate(t *testing.T) {
	check(t, componenttest.CheckConfigStruct(NewFactory().CreateDefaultConfig()))
	for want, config := range map[string]Config{
		`"paths" needs`:   {PollInterval: time.Second},
		`"paths" takes`:   {Paths: []string{"-"}, PollInterval: time.Second},
		`"poll_interval"`: {Paths: []string{"f"}},
	} {
		if err := config.Validate(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
