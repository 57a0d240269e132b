package chdb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
	"go.uber.org/zap"
)

// ErrNoStore means that no collector has kept a store in the folder.
var ErrNoStore = errors.New("no store")

// Borrow gives a one-off command the store in dir, which is a collector's
// Options.Dir. It attaches to the engine that runs there, or starts one. Such
// an engine is shared by all borrowers, and stops when the last of them has
// called release or ended. Progress may be nil.
func Borrow(ctx context.Context, dir string, progress io.Writer) (access Access, release func(), err error) {
	if progress == nil {
		progress = io.Discard
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return Access{}, nil, err
	}
	f := folder(dir)
	if _, err := os.Stat(f.path(dataFolder)); errors.Is(err, fs.ErrNotExist) {
		return Access{}, nil, fmt.Errorf("%w in %s: run `tracewarden serve` first, or name the store with --data-dir or --clickhouse", ErrNoStore, f)
	} else if err != nil {
		return Access{}, nil, fmt.Errorf("open the store: %w", err)
	}
	waiting := func() { fmt.Fprintf(progress, "Waiting for the store in %s\n", f) }
	gate, err := f.enter(ctx, waiting)
	if err != nil {
		return Access{}, nil, err
	}
	defer gate.Close()

	share := flock.New(f.path(borrowersLock))
	var s state
	if err = poll(ctx, share.TryRLock, waiting); err == nil {
		s, err = f.attachOrLaunch(ctx, progress, waiting)
	}
	if err != nil {
		return Access{}, nil, errors.Join(err, share.Close())
	}
	return f.access(s), sync.OnceFunc(func() { f.leave(share, s) }), nil
}

func (f folder) attachOrLaunch(ctx context.Context, progress io.Writer, waiting func()) (s state, err error) {
	var vacant bool
	waitCtx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	// An engine that holds the folder but doesn't answer is on its way out.
	err = poll(waitCtx, func() (bool, error) {
		if vacant, err = f.vacant(); vacant || err != nil {
			return vacant, err
		}
		if s, err = f.readState(); err != nil {
			return false, err
		}
		return f.access(s).answers(waitCtx), nil
	}, waiting)
	if err != nil {
		return s, fmt.Errorf("reach the engine that runs in %s: %w", f, err)
	}
	if !vacant {
		return s, nil
	}
	library, err := Library(ctx, progress)
	if err != nil {
		return s, err
	}
	p, err := launcher{dir: f, library: library, borrowed: true, logger: zap.NewNop()}.launch(ctx)
	if err != nil {
		return s, err
	}
	return p.state, nil
}

// leave gives up a borrower's share. The last one out waits for a borrowed
// engine to stop, unless someone else is at the gate and will deal with it.
func (f folder) leave(share *flock.Flock, s state) {
	gate := flock.New(f.path(gateLock))
	defer gate.Close()
	last := false
	if entered, _ := gate.TryLock(); entered {
		last, _ = share.TryLock()
	}
	_ = share.Close()
	if last && s.Borrowed {
		ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
		defer cancel()
		_ = poll(ctx, f.vacant, func() {})
	}
}
