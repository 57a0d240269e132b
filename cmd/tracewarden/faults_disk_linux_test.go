package main

import (
	"errors"
	"os"
	"syscall"
	"testing"
	"time"
)

// mountSmallDisk makes a folder a file system of its own, until the test ends.
func mountSmallDisk(t *testing.T, dir string) {
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=256m,mode=0700"); err != nil {
		t.Skipf("this test needs permission to mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { must(0, syscall.Unmount(dir, syscall.MNT_DETACH)) })
}

// fillDisk takes the free space, and all that is freed, until it is told to give it back.
func fillDisk(t *testing.T, dir string) (giveBack func()) {
	ballast, block := must(os.CreateTemp(dir, "ballast")), make([]byte, 1<<20)
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			if _, err := ballast.Write(block); errors.Is(err, syscall.ENOSPC) {
				select {
				case <-stop:
					return
				case <-t.Context().Done():
					return
				case <-time.After(10 * time.Millisecond):
				}
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
		must(0, errors.Join(ballast.Close(), os.Remove(ballast.Name())))
	}
}

// The journal and the embedded engine share the disk, as they do by default.
func TestFaultDiskFull(t *testing.T) {
	t.Parallel()
	c := newCollector(t, brisk, "")
	mountSmallDisk(t, c.dataDir())
	l := startLoad(c.start())
	for round := range scaled(2, 6) {
		l.awaitSpans(300)
		giveBack := fillDisk(t, c.dataDir())
		await(t, "requests were pushed back", &l.pushedBack, 20)
		c.awaitReadiness(false, "no space left on device")
		time.Sleep(scaled(time.Second, 10*time.Second))
		if round%2 == 1 {
			c.stop(syscall.SIGKILL)
			l.aim(c.start())
			await(t, "requests were pushed back", &l.pushedBack, 20)
		}
		giveBack()
		c.awaitReadiness(true, "ready")
		c.awaitTotal("store_up", 1)
	}
	l.finish(c)
}
