package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tracewarden/tracewarden/internal/chdb/chdbtest"
	"github.com/tracewarden/tracewarden/internal/spantest"
)

// The layout is that of the bundle, the packages and the image. `make try-dist` tries the real files.
func TestAnInstalledCopyWorksOnItsOwnEngineWithoutRoot(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the bundle is for Linux")
	}
	prefix := must(os.MkdirTemp("", "tracewarden-install-")) // another user cannot enter t.TempDir
	t.Cleanup(func() { _ = os.RemoveAll(prefix) })
	must(0, os.Chmod(prefix, 0o755))
	for path, source := range map[string]string{"bin/tracewarden": must(os.Executable()), "lib/tracewarden/libchdb.so": chdbtest.Library(t)} {
		path = filepath.Join(prefix, path)
		must(0, os.MkdirAll(filepath.Dir(path), 0o755))
		if os.Link(source, path) != nil {
			must(0, exec.Command("cp", source, path).Run())
		}
	}
	output := runIn(t, "", spantest.RepositoryPath("scripts/smoke.sh"), prefix+"/bin/tracewarden")
	wantContains(t, output, "on an engine installed with it")
}
