package main

import (
	"fmt"
	"os"
	"time"
)

// load is what a collector needed for some traffic.
type load struct {
	sent
	cpu
	elapsed    time.Duration
	peakMemory float64
	stored     int
}

func (l load) perCPUSecond() float64 { return float64(l.spans) / l.total() }
func (l load) perSecond() float64    { return float64(l.spans) / l.elapsed.Seconds() }

func (l load) String() string {
	micros := 1e6 / float64(l.spans)
	return fmt.Sprintf("%.0f spans per CPU-second (%.1f µs a span in the collector, %.1f in ClickHouse), %.0f a second, peak %s, %d bytes a span on disk",
		l.perCPUSecond(), l.collector*micros, l.engine*micros, l.perSecond(), megabytes(l.peakMemory), l.stored/l.spans)
}

// measure sends traffic at full speed. The clock stops when done returns, and
// the CPU count once the engine has merged what it was given.
func (c *collector) measure(t *traffic, spans int, done func(sent)) (l load) {
	start, before, stored := time.Now(), c.cpu(), c.storedBytes()
	l.sent = send(c.otlp, t.requests(upTo(spans)), 0)
	done(l.sent)
	if l.elapsed = time.Since(start); c.engine.HTTPAddr != "" {
		c.awaitMerges()
		l.stored = c.storedBytes() - stored
	}
	l.cpu = c.cpu().since(before)
	_, l.peakMemory = c.memory()
	return l
}

func (b *bench) loadTracewarden(policy string, spans int) load {
	defer cleanUp()
	c, t := b.startTracewarden(policy, scratchFolder()), newTraffic(b.templates, 1)
	var want truth
	l := c.measure(t, spans, func(sent) {
		want = expect(t, policy)
		c.awaitTasks(want.tasks)
	})
	c.verify(want, l.spans)
	return l
}

// fullLoad is measured once, since other scenarios are set against it.
func (b *bench) fullLoad() load {
	if b.full == nil {
		b.full = new(b.loadTracewarden(b.policy, b.spans))
		note("Tracewarden: %v", b.full)
	}
	return *b.full
}

func (b *bench) throughput() {
	ceiling := b.startStock("discard", "{}").measure(newTraffic(b.templates, 1), b.spans, func(sent) {})
	cleanUp()
	note("Traffic: %d spans of %d bytes", ceiling.spans, ceiling.bytes/ceiling.spans)
	note("Ceiling: %v", ceiling)

	c := b.startPeer()
	peer := c.measure(newTraffic(b.templates, 1), b.spans, func(all sent) {
		c.await("rows", 250*time.Millisecond, func() bool { return c.count("SELECT count() FROM tracewarden.otel_traces") == all.spans })
	})
	cleanUp()
	note("Peer: %v", peer)

	own := b.fullLoad()
	speed, memory := own.perCPUSecond()/peer.perCPUSecond(), own.peakMemory/peer.peakMemory
	result("Spans per CPU-second, against the peer", "2× or more", speed >= 2, "%.2f×", speed)
	result("Peak memory, against the peer", "under 0.5×", memory < 0.5, "%.2f×", memory)
}

// toolRules are the rules that a policy gains with each tool.
var toolRules = []string{
	"forbid: {tool: %s, where: 'has(args.force) && args.force'}",
	"require_approval: {tool: %s, where: 'has(args.amount) && args.amount > 1000'}",
	"order: {tool: %s, preceded_by: lookup_*}",
	"budget: {per_tool: {%s: 30}}",
	"schema: {tool: %s}",
	"grounded: {tool: %s}",
}

// withManyRules adds six rules for each of 30 tools, three of which are in the traffic.
func withManyRules(policy string) string {
	text, tools := string(must(os.ReadFile(policy))), []string{"issue_refund", "run_tests", "delete_record"}
	for len(tools) < 30 {
		tools = append(tools, fmt.Sprint("update_thing_", len(tools)))
	}
	for _, tool := range tools {
		for n, rule := range toolRules {
			text += fmt.Sprintf("  - {name: %s-%d, %s}\n", tool, n, fmt.Sprintf(rule, tool))
		}
	}
	return scratchFile("policy.yaml", text)
}

func (b *bench) manyRules() {
	few, many := b.fullLoad(), b.loadTracewarden(withManyRules(b.policy), b.spans)
	note("With 200 rules: %v", many)
	ratio := few.perCPUSecond() / many.perCPUSecond()
	result("CPU with 200 rules, against 20", "under 1.5×", ratio < 1.5, "%.2f×", ratio)
}
