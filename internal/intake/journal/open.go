package journal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// format is the version of a segment's layout, and ends its name. Format 1 was a Pebble database.
const format = 2

var segmentName = regexp.MustCompile(`^(\d+)\.v(\d+)$`)

// Contents is what an earlier process left in a journal.
type Contents struct {
	Entries []Entry
	Damage  []Damage
}

// Open opens or creates the journal in dir.
func Open(dir string, maxBytes int64) (*Journal, Contents, error) {
	j, contents, err := open(privateFS{vfs.Default}, dir, maxBytes)
	if err == nil {
		// As in privateFS.
		_, _ = os.Chmod(dir, 0o700), os.Chmod(filepath.Join(dir, "LOCK"), 0o600)
	}
	return j, contents, err
}

func open(fs vfs.FS, dir string, maxBytes int64) (*Journal, Contents, error) {
	if err := fs.MkdirAll(dir, 0o700); err != nil {
		return nil, Contents{}, fmt.Errorf("create the journal: %w", err)
	}
	// The parent may be closed to us, if someone else made the folder.
	_ = syncFolder(fs, fs.PathDir(dir))
	// Pebble's lock also keeps out a release that writes format 1.
	lock, err := pebble.LockDirectory(dir, fs)
	if errors.Is(err, syscall.EAGAIN) {
		return nil, Contents{}, fmt.Errorf("%s is in use by another collector: stop that one, or give this one its own --data-dir", dir)
	}
	if err != nil {
		return nil, Contents{}, fmt.Errorf("open the journal in %s: %w", dir, err)
	}
	j := &Journal{fs: fs, dir: dir, lock: lock, maxBytes: maxBytes, held: map[uint64]*heldEntry{}, segments: map[string]int{}}
	contents, err := j.load(lock)
	if err != nil {
		return nil, Contents{}, errors.Join(fmt.Errorf("read the journal in %s: %w", dir, err), j.Close())
	}
	return j, contents, nil
}

func (j *Journal) load(lock *pebble.Lock) (contents Contents, err error) {
	names, err := j.fs.List(j.dir)
	if err != nil {
		return contents, err
	}
	slices.Sort(names)
	for _, name := range names {
		parts := segmentName.FindStringSubmatch(name)
		if parts == nil {
			continue
		}
		if parts[2] != strconv.Itoa(format) {
			return contents, errUnknownFormat(parts[2])
		}
		number, _ := strconv.ParseUint(parts[1], 10, 63)
		j.nextSegment = max(j.nextSegment, number+1)
		if err := j.loadSegment(j.fs.PathJoin(j.dir, name), &contents); err != nil {
			return contents, err
		}
	}
	return contents, j.upgrade(lock, names, &contents)
}

func errUnknownFormat(found string) error {
	return fmt.Errorf("it is in format %q, and this release reads formats up to %d: run the release that wrote it", found, format)
}

func (j *Journal) loadSegment(path string, contents *Contents) error {
	file, err := j.fs.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	// The last process may have died between a write and its fsync. A resend of
	// that entry will be dropped as a duplicate, so this copy has to be durable.
	if err := file.SyncData(); err != nil {
		return err
	}
	j.segments[path] = 0
	contents.Damage = append(contents.Damage, scan(path, data, func(size int, arrived time.Time, records [][]byte) {
		j.segments[path]++
		contents.Entries = append(contents.Entries, Entry{j.hold(&heldEntry{int64(size), arrived, path}), records})
	})...)
	return nil
}
