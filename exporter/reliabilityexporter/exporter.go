package reliabilityexporter

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/tracewarden/tracewarden/internal/revision/ledger"
	"github.com/tracewarden/tracewarden/internal/revision/parcel"
	"github.com/tracewarden/tracewarden/internal/store"
	"github.com/tracewarden/tracewarden/internal/web"
)

// ledgerSize exceeds the tasks that the connector keeps in memory.
const ledgerSize = 60_000

type reliability struct {
	logger         *zap.Logger
	lastViolations *lastViolations
	gauges         []*gauges

	mu       sync.Mutex
	ledger   *ledger.Ledger
	counters *counters

	stop    context.CancelFunc
	polling sync.WaitGroup
}

func newReliability(config *Config, logger *zap.Logger) *reliability {
	labels := newLabelLimiter(config.MaxLabelValues)
	last := newLastViolations(labels)
	polled := []*gauges{regressionGauges(config.regressions(), labels)}
	for _, hours := range windowHours {
		polled = append(polled, windowGauges(hours, labels))
	}
	return &reliability{logger: logger, lastViolations: last, gauges: polled, ledger: ledger.New(ledgerSize), counters: newCounters(labels, last), stop: func() {}}
}

func (r *reliability) Start(_ context.Context, host component.Host) error {
	server, err := web.Find(host)
	if err != nil {
		return err
	}
	service, err := store.Find(host)
	if err != nil {
		return err
	}
	updated := newFreshness()
	exposed := append(r.counters.all(), r.lastViolations, updated)
	for _, g := range r.gauges {
		exposed = append(exposed, g)
	}
	if err := server.Expose(exposed...); err != nil {
		return err
	}
	var ctx context.Context
	ctx, r.stop = context.WithCancel(context.Background())
	r.polling.Go(func() { r.lastViolations.follow(ctx, service, updated.WithLabelValues("last_violations"), r.logger) })
	for _, g := range r.gauges {
		r.polling.Go(func() { g.follow(ctx, service, updated.WithLabelValues(g.name), r.logger) })
	}
	return nil
}

func (r *reliability) Shutdown(context.Context) error {
	r.stop()
	r.polling.Wait()
	return nil
}

func (*reliability) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (r *reliability) ConsumeTraces(ctx context.Context, traces ptrace.Traces) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	for span := range parcel.Items(ctx, traces) {
		p, judgement := span.Open(), span.Judgement()
		r.counters.count(now, p.Task, judgement, r.ledger.News(p, judgement))
	}
	return nil
}
