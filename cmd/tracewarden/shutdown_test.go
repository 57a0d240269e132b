package main

import (
	"context"
	"io"
	"testing"

	"go.uber.org/goleak"

	"github.com/tracewarden/tracewarden/internal/chdb/chdbtest"
)

// It runs serve in this process, and so not beside other tests.
func TestShutdownLeavesNoGoroutine(t *testing.T) {
	t.Setenv("CHDB_LIB_PATH", chdbtest.Library(t))
	// os/signal keeps one goroutine for good.
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent(), goleak.IgnoreAnyFunction("os/signal.loop"))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	c, status := newCollector(t, "", ""), make(chan int, 1)
	go func() { status <- run(ctx, c.args, nil, c.process, c.process) }()
	eventually(t, func() string { return lacking(c.output(), "Any ClickHouse client") })
	succeed(t, "send", "--endpoint", banner.FindStringSubmatch(c.output())[1], capturesFolder+"/strands")
	stop()
	if got := <-status; got != 0 {
		t.Errorf("the exit status is %d: %s", got, c.output())
	}
}

func TestStopWhileStartingIsNoError(t *testing.T) {
	t.Setenv("CHDB_LIB_PATH", chdbtest.Library(t))
	ctx, stop := context.WithCancel(t.Context())
	stop()
	c := newCollector(t, "", "")
	if status := run(ctx, c.args, nil, io.Discard, c.process); status != 0 {
		t.Errorf("the exit status is %d: %s", status, c.output())
	}
}
