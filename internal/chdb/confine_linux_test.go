//go:build (amd64 || arm64) && !nochdb

package chdb

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestAConfinedThreadReachesOnlyTheDataFolder(t *testing.T) {
	data, outside := t.TempDir(), filepath.Join(t.TempDir(), "note")
	must(t, os.WriteFile(outside, []byte("private"), 0o600))
	var unavailable, inside, read, write error
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so no other goroutine gets this thread
		if unavailable = confine(data); unavailable == nil {
			inside = os.WriteFile(filepath.Join(data, "part"), nil, 0o600)
			_, read = os.ReadFile(outside)
			write = os.WriteFile(outside+".new", nil, 0o600)
		}
	}()
	<-done
	if errors.Is(unavailable, errNoLandlock) {
		t.Skip(unavailable)
	}
	must(t, errors.Join(unavailable, inside))
	if !errors.Is(read, os.ErrPermission) || !errors.Is(write, os.ErrPermission) {
		t.Errorf("outside the folder, reading gave %v and writing %v", read, write)
	}
}
