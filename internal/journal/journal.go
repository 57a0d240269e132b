// Package journal keeps acknowledged records on disk until ClickHouse has them.
package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"go.uber.org/zap"
)

// format is the version of the keys and of an entry's layout: the time of its
// arrival in Unix nanoseconds, then each record after its length, as varints.
const format = "1"

const entryPrefix = 'e'

var formatKey = []byte("format")

// ErrFull means that the journal is at its size limit. It clears as entries are released.
var ErrFull = errors.New("the journal is full")

// Entry is the records of one request.
type Entry struct {
	Seq     uint64
	Records [][]byte
}

// Journal is safe for concurrent use. Concurrent appends share one fsync.
type Journal struct {
	db       *pebble.DB
	maxBytes int64

	mu      sync.Mutex
	nextSeq uint64
	held    map[uint64]heldEntry
	bytes   int64
}

type heldEntry struct {
	size    int64
	arrived time.Time
}

// Open opens or creates the journal in dir, and returns the entries left in it.
func Open(dir string, maxBytes int64, logger *zap.Logger) (*Journal, []Entry, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, fmt.Errorf("create the journal: %w", err)
	}
	db, err := pebble.Open(dir, &pebble.Options{
		FormatMajorVersion: pebble.FormatWALSyncChunks,
		// Most entries are released within seconds, and so never reach a table.
		MemTableSize: 32 << 20,
		Logger:       quietLogger{logger.Sugar()},
	})
	if errors.Is(err, syscall.EAGAIN) {
		return nil, nil, fmt.Errorf("%s is in use by another collector: stop that one, or give this one its own --data-dir", dir)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("open the journal in %s: %w", dir, err)
	}
	j := &Journal{db: db, maxBytes: maxBytes, held: map[uint64]heldEntry{}}
	entries, err := j.load()
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("read the journal in %s: %w", dir, err), db.Close())
	}
	return j, entries, nil
}

func (j *Journal) load() (entries []Entry, err error) {
	if err := j.checkFormat(); err != nil {
		return nil, err
	}
	iter, err := j.db.NewIter(&pebble.IterOptions{LowerBound: []byte{entryPrefix}, UpperBound: []byte{entryPrefix + 1}})
	if err != nil {
		return nil, err
	}
	for iter.First(); iter.Valid(); iter.Next() {
		seq := binary.BigEndian.Uint64(iter.Key()[1:])
		arrived, records, ok := decodeEntry(iter.Value())
		if !ok {
			return nil, errors.Join(fmt.Errorf("entry %d is damaged", seq), iter.Close())
		}
		entries = append(entries, Entry{Seq: seq, Records: records})
		j.nextSeq = seq
		j.hold(int64(len(iter.Value())), arrived)
	}
	return entries, iter.Close()
}

func (j *Journal) checkFormat() error {
	found, closer, err := j.db.Get(formatKey)
	if errors.Is(err, pebble.ErrNotFound) {
		return j.db.Set(formatKey, []byte(format), pebble.Sync)
	}
	if err != nil {
		return err
	}
	defer closer.Close()
	if string(found) != format {
		return fmt.Errorf("it is in format %q, and this release reads format %s: run the release that wrote it", found, format)
	}
	return nil
}

// Append returns once the records are on disk. Below its limit the journal takes
// an entry of any size, so that no request is refused for good.
func (j *Journal) Append(now time.Time, records [][]byte) (seq uint64, err error) {
	value := encodeEntry(now, records)
	j.mu.Lock()
	if j.bytes >= j.maxBytes {
		j.mu.Unlock()
		return 0, ErrFull
	}
	seq = j.hold(int64(len(value)), now)
	j.mu.Unlock()

	if err := j.db.Set(entryKey(seq), value, pebble.Sync); err != nil {
		j.drop([]uint64{seq})
		return 0, fmt.Errorf("write the journal: %w", err)
	}
	return seq, nil
}

func (j *Journal) hold(size int64, arrived time.Time) uint64 {
	j.held[j.nextSeq] = heldEntry{size, arrived}
	j.bytes += size
	j.nextSeq++
	return j.nextSeq - 1
}

func (j *Journal) drop(seqs []uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, seq := range seqs {
		j.bytes -= j.held[seq].size
		delete(j.held, seq)
	}
}

// Release lets entries go. It does not wait for the disk: an entry that comes
// back after a crash is only a duplicate.
func (j *Journal) Release(seqs []uint64) error {
	if len(seqs) == 0 {
		return nil
	}
	j.drop(seqs)
	batch := j.db.NewBatch()
	defer batch.Close()
	for _, seq := range seqs {
		if err := batch.Delete(entryKey(seq), nil); err != nil {
			return err
		}
	}
	return batch.Commit(pebble.NoSync)
}

// Stats describes what the journal holds.
type Stats struct {
	Bytes int64
	Full  bool
	// Oldest is when the oldest entry arrived, or zero if there is none.
	Oldest time.Time
}

// Stats describes the journal now.
func (j *Journal) Stats() Stats {
	j.mu.Lock()
	defer j.mu.Unlock()
	stats := Stats{Bytes: j.bytes, Full: j.bytes >= j.maxBytes}
	for _, entry := range j.held {
		if stats.Oldest.IsZero() || entry.arrived.Before(stats.Oldest) {
			stats.Oldest = entry.arrived
		}
	}
	return stats
}

// Close must follow the last Append and Release.
func (j *Journal) Close() error { return j.db.Close() }

// quietLogger keeps Pebble's routine notes out of the collector's log.
type quietLogger struct{ *zap.SugaredLogger }

func (l quietLogger) Infof(format string, args ...any) { l.Debugf(format, args...) }
