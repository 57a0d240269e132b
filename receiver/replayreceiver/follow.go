package replayreceiver

import (
	"context"
	"errors"
	"maps"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/tracewarden/tracewarden/internal/intake/tracefile"
)

const (
	// settleTime is how long a file stays unchanged before its writer counts as gone.
	settleTime = time.Minute
	// maxOpenFiles bounds the descriptors held for files that may yet be rotated.
	maxOpenFiles = 128
)

// follower polls paths for new files and appended data.
type follower struct {
	paths []string
	sink  tracefile.Sink
	files map[string]*followed // by path
	// moved are files that left their path. A writer may still have them open.
	moved     []*followed
	openFiles int
	// Problems with the paths themselves come up on every poll, and are logged when new.
	known, current map[string]bool
}

// followed is one file, under whichever name.
type followed struct {
	tail    *tracefile.Tail
	info    os.FileInfo // as of the last read; nil before it
	changed time.Time
	// handle is held while the file is active, so that its last lines can still
	// be read after it is renamed or deleted.
	handle *os.File
}

func newFollower(paths []string, sink tracefile.Sink) *follower {
	return &follower{paths: paths, sink: sink}
}

func (f *follower) poll(ctx context.Context, now time.Time) error {
	f.known, f.current = f.current, map[string]bool{}
	listed := f.match(tracefile.List(f.paths, f.report))

	// Rotated files go first, since they hold the older data.
	active := f.moved[:0]
	for _, file := range f.moved {
		if err := f.read(ctx, file, now); err != nil {
			return err
		}
		if now.Sub(file.changed) < settleTime {
			active = append(active, file)
		} else {
			f.release(file)
		}
	}
	f.moved = active

	for _, entry := range listed {
		if err := f.visit(ctx, entry, now); err != nil {
			return err
		}
	}
	return ctx.Err()
}

type listedFile struct {
	tracefile.File
	info os.FileInfo
}

// match brings f.files up to date. A file that was renamed keeps its place.
func (f *follower) match(files []tracefile.File) (listed []listedFile) {
	previous := f.files
	f.files = make(map[string]*followed, len(files))
	for _, file := range files {
		info, err := os.Stat(file.Path)
		if err != nil {
			continue // gone since it was listed
		}
		if !info.Mode().IsRegular() {
			f.report(&tracefile.Problem{File: file.Path, Err: errors.New("only regular files can be followed")})
			continue
		}
		listed = append(listed, listedFile{file, info})
		if old := previous[file.Path]; old != nil && os.SameFile(old.info, info) {
			f.files[file.Path] = old
			delete(previous, file.Path)
		}
	}
	for _, old := range previous {
		f.moved = append(f.moved, old)
	}
	for _, file := range listed {
		if f.files[file.Path] == nil {
			f.files[file.Path] = f.adopt(file)
		}
	}
	f.moved = slices.DeleteFunc(f.moved, func(old *followed) bool { return old.handle == nil })
	return listed
}

// adopt finds the file among those that moved, or starts on it.
func (f *follower) adopt(file listedFile) *followed {
	for i, old := range f.moved {
		// Without a handle, the same identity may be a new file in a freed inode.
		if os.SameFile(old.info, file.info) && (old.handle != nil || unchanged(old.info, file.info)) {
			f.moved = slices.Delete(f.moved, i, i+1)
			return old
		}
	}
	return &followed{tail: tracefile.NewTail(file.File)}
}

func (f *follower) visit(ctx context.Context, entry listedFile, now time.Time) error {
	file := f.files[entry.Path]
	if file.handle == nil {
		if unchanged(file.info, entry.info) && !file.endIsDue(now) {
			return nil
		}
		handle, err := os.Open(entry.Path)
		if err != nil {
			f.report(&tracefile.Problem{File: entry.Path, Err: errors.Unwrap(err)})
			return nil
		}
		file.handle = handle
		f.openFiles++
	}
	err := f.read(ctx, file, now)
	// Windows cannot rename a file that is open here.
	if runtime.GOOS == "windows" || f.openFiles > maxOpenFiles || !entry.Explicit && now.Sub(file.changed) >= settleTime {
		f.release(file)
	}
	return err
}

func (f *follower) read(ctx context.Context, file *followed, now time.Time) error {
	info, err := file.handle.Stat()
	switch {
	case err != nil:
		f.report(&tracefile.Problem{File: file.handle.Name(), Err: errors.Unwrap(err)})
	case !unchanged(file.info, info):
		if file.info != nil && info.Size() <= file.info.Size() {
			file.tail.Rewind() // changed, and not by appending
		}
		file.info, file.changed = info, now
		return file.tail.Read(ctx, file.handle, f.sink)
	case file.endIsDue(now):
		return file.tail.ReadEnd(ctx, file.handle, f.sink)
	}
	return nil
}

func (file *followed) endIsDue(now time.Time) bool {
	return file.tail.Unfinished() && now.Sub(file.changed) >= settleTime
}

func unchanged(old, current os.FileInfo) bool {
	return old != nil && old.Size() == current.Size() && old.ModTime().Equal(current.ModTime())
}

func (f *follower) report(problem *tracefile.Problem) {
	if errors.Is(problem, tracefile.ErrNoFiles) {
		return
	}
	if f.current[problem.Error()] = true; !f.known[problem.Error()] {
		f.sink.Problem(problem)
	}
}

func (f *follower) release(file *followed) {
	if file.handle != nil {
		file.handle.Close()
		file.handle = nil
		f.openFiles--
	}
}

func (f *follower) close() {
	for _, file := range slices.AppendSeq(f.moved, maps.Values(f.files)) {
		f.release(file)
	}
}
