package chdb

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// The processes on one folder coordinate through file locks, which the kernel
// releases however their holder ends.
const (
	collectorLock = "collector.lock" // held by the collector, while it runs
	engineLock    = "engine.lock"    // held by the engine, while it runs
	gateLock      = "gate.lock"      // held by whoever is starting or attaching to an engine
	borrowersLock = "borrowers.lock" // shared by the one-off commands in progress
)

const (
	pollInterval = 20 * time.Millisecond
	// Shorter waits are routine, and are not announced.
	longWait = 3 * time.Second
)

// folder is the absolute path of the engine's folder.
type folder string

func createFolder(dir string) (folder, error) {
	if dir == "" {
		return "", errors.New("embedded ClickHouse needs a folder")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		err = os.Chmod(dir, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("create the store's private folder: %w", err)
	}
	return folder(dir), nil
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// enter takes the gate. The caller closes it.
func (f folder) enter(ctx context.Context, waiting func()) (*flock.Flock, error) {
	gate := flock.New(f.path(gateLock))
	if err := poll(ctx, gate.TryLock, waiting); err != nil {
		return nil, fmt.Errorf("wait for a turn at the store in %s: %w", f, err)
	}
	return gate, nil
}

// vacant reports whether no engine runs on the folder. The answer holds for as
// long as the caller has the gate.
func (f folder) vacant() (bool, error) {
	lock := flock.New(f.path(engineLock))
	defer lock.Close()
	return lock.TryLock()
}

// write replaces a file atomically and durably, and makes it private. A file
// that is already right is left alone, so a full disk doesn't stop a restart.
func (f folder) write(name string, content []byte) error {
	if old, err := os.ReadFile(f.path(name)); err == nil && bytes.Equal(old, content) {
		return nil
	}
	draft := f.path(name + ".new")
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return os.Rename(draft, f.path(name))
}

// poll calls try until it succeeds or fails. If that takes long, it calls
// waiting, once.
func poll(ctx context.Context, try func() (bool, error), waiting func()) error {
	announce := time.After(longWait)
	for {
		if done, err := try(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-announce:
			waiting()
		case <-time.After(pollInterval):
		}
	}
}
