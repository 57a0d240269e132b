package journal

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"
)

var pebbleFile = regexp.MustCompile(`^(\d+\.(log|sst)|(MANIFEST|OPTIONS)-\d+|marker\..*|temporary\.\d+\.dbtmp)$`)

// upgrade moves the entries of a journal in format 1 into segments. If it is
// interrupted, the next start does it again, which only makes duplicates.
func (j *Journal) upgrade(lock *pebble.Lock, names []string, contents *Contents) error {
	// Without its marker a database is only what an interrupted removal left.
	isMarker := func(name string) bool { return strings.HasPrefix(name, "marker.manifest.") }
	if slices.ContainsFunc(names, isMarker) {
		if err := j.copyFormat1(lock, contents); err != nil {
			return fmt.Errorf("upgrade it from format 1: %w", err)
		}
	}
	for _, markers := range []bool{true, false} {
		for _, name := range names {
			if pebbleFile.MatchString(name) && isMarker(name) == markers {
				if err := errors.Join(j.fs.Remove(j.fs.PathJoin(j.dir, name)), syncFolder(j.fs, j.dir)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (j *Journal) copyFormat1(lock *pebble.Lock, contents *Contents) error {
	db, err := pebble.Open(j.dir, &pebble.Options{FS: j.fs, Lock: lock, ReadOnly: true, Logger: silentLogger{pebble.DefaultLogger}})
	if err != nil {
		return err
	}
	defer db.Close()
	if found, closer, err := db.Get([]byte("format")); err == nil {
		defer closer.Close()
		if string(found) != "1" {
			return errUnknownFormat(string(found))
		}
	}
	iter, err := db.NewIter(&pebble.IterOptions{LowerBound: []byte("e"), UpperBound: []byte("f")})
	if err != nil {
		return err
	}
	defer iter.Close()
	for iter.First(); iter.Valid(); iter.Next() {
		arrived, records, ok := decodeEntry(iter.Value())
		if !ok {
			contents.Damage = append(contents.Damage, Damage{Path: j.dir, Size: len(iter.Value())})
			continue
		}
		seq, err := j.append(arrived, records, math.MaxInt64)
		if err != nil {
			return err
		}
		contents.Entries = append(contents.Entries, Entry{seq, records})
	}
	return iter.Error()
}

// silentLogger keeps Pebble's routine notes out of the collector's output.
type silentLogger struct{ pebble.Logger }

func (silentLogger) Infof(string, ...any) {}
