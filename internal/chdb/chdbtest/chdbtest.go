// Package chdbtest gives tests a real ClickHouse.
package chdbtest

import (
	"context"
	"os"
	"testing"

	"github.com/tracewarden/tracewarden/internal/chdb"
)

// Library returns the path of the engine's library. Where that cannot be had
// it skips the test, except in CI, where a skip would go unnoticed.
func Library(t testing.TB) string {
	t.Helper()
	library, err := chdb.Library(t.Context(), os.Stderr)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("this test needs embedded ClickHouse: %v", err)
	} else if err != nil {
		t.Skipf("this test needs embedded ClickHouse: %v", err)
	}
	return library
}

// Start runs an empty engine until the test ends. The database tracewarden is
// not yet there; the reader can log in once the writer has created it.
func Start(t testing.TB) chdb.Access {
	t.Helper()
	engine, err := chdb.Start(t.Context(), chdb.Options{Dir: t.TempDir(), Library: Library(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := engine.Stop(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return engine.Access()
}
