package journal

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// failingFS is a disk on which the operations that fails picks find no space.
type failingFS struct {
	vfs.FS
	fails func(operation string) bool
}

func (fs *failingFS) try(operation string) error {
	if fs.fails != nil && fs.fails(operation) {
		return syscall.ENOSPC
	}
	return nil
}

func (fs *failingFS) Create(path string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := fs.try("create"); err != nil {
		return nil, err
	}
	file, err := fs.FS.Create(path, category)
	return failingFile{file, fs}, err
}

func (fs *failingFS) Remove(path string) error {
	if err := fs.try("remove"); err != nil {
		return err
	}
	return fs.FS.Remove(path)
}

type failingFile struct {
	vfs.File
	fs *failingFS
}

func (f failingFile) Write(data []byte) (int, error) {
	if err := f.fs.try("write"); err != nil {
		n, _ := f.File.Write(data[:len(data)/2])
		return n, err
	}
	return f.File.Write(data)
}

func (f failingFile) SyncData() error {
	if err := f.fs.try("sync"); err != nil {
		return err
	}
	return f.File.SyncData()
}

func TestFullDiskRefusesAppendsAndRecovers(t *testing.T) {
	for _, failing := range []string{"create", "write", "sync"} {
		t.Run(failing, func(t *testing.T) {
			fs := &failingFS{FS: vfs.NewMem()}
			j, _ := openOn(t, fs, "j")
			add(t, j, noon, "before")
			before := j.Stats()
			fs.fails = func(operation string) bool { return operation == failing }
			for range 20 {
				if _, err := j.Append(noon.Add(time.Hour), [][]byte{[]byte("refused")}); !errors.Is(err, syscall.ENOSPC) || !errors.Is(j.Check(), syscall.ENOSPC) {
					t.Fatalf("got %v and %v, want no space", err, j.Check())
				}
			}
			check(t, j.Release(nil))
			wantEqual(t, before, j.Stats())
			texts, _ := left(t, &failingFS{clone(t, fs.FS), fs.fails}, "j")
			wantEqual(t, []string{"before"}, texts)

			fs.fails = nil
			check(t, j.Check())
			add(t, j, noon, "after")
			check(t, j.Close())
			texts, _ = left(t, fs, "j")
			wantEqual(t, []string{"before", "after"}, texts)
		})
	}
}

func clone(t *testing.T, fs vfs.FS) vfs.FS {
	copied := vfs.NewMem()
	_, err := vfs.Clone(fs, copied, "j", "j")
	check(t, err)
	return copied
}

func TestPowerCutKeepsWhatWasAcknowledged(t *testing.T) {
	random, disk := rand.New(rand.NewPCG(1, 2)), vfs.NewCrashableMem()
	held := map[string]uint64{}
	for round := range 100 {
		j, contents := openOn(t, &failingFS{disk, func(string) bool { return random.IntN(10) == 0 }}, "j")
		found := map[string]uint64{}
		for _, entry := range contents.Entries {
			found[string(entry.Records[0])] = entry.Seq
		}
		for text := range held {
			if _, kept := found[text]; !kept {
				t.Fatalf("round %d lost %.20s", round, text)
			}
		}
		held = found
		for i := range random.IntN(10) {
			text := fmt.Sprint(round, i, strings.Repeat("x", random.IntN(9000)))
			if seq, err := j.Append(noon.Add(time.Duration(i)*2*time.Second), [][]byte{[]byte(text)}); err == nil {
				held[text] = seq
			}
		}
		for text, seq := range held {
			if len(text)%4 == round%4 {
				_ = j.Release([]uint64{seq}) // a removal may fail too
				delete(held, text)
			}
		}
		crashed := disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * (round % 2), RNG: random})
		check(t, j.Close())
		disk = crashed
	}
}

// segmentOf returns a segment, and where each entry ends in it.
func segmentOf(texts ...string) (file []byte, ends []int) {
	for _, text := range texts {
		file = appendFrame(file, len(file), encodeEntry(noon, [][]byte{[]byte(text)}))
		ends = append(ends, len(file))
	}
	return file, ends
}

func scanned(file []byte) (texts []string, damage []Damage) {
	texts = []string{}
	damage = scan("", file, func(_ int, _ time.Time, records [][]byte) { texts = append(texts, string(bytes.Join(records, nil))) })
	return texts, damage
}

func TestDamageCostsOnlyTheEntryThatItIsIn(t *testing.T) {
	lookalike, _ := segmentOf("forged")
	texts := []string{"first", "second" + string(lookalike), "third"}
	file, ends := segmentOf(texts...)
	for at := range file {
		hit, _ := slices.BinarySearch(ends, at+1)
		start := append([]int{0}, ends...)[hit]

		flipped := slices.Clone(file)
		flipped[at] ^= 0x10
		got, damage := scanned(flipped)
		wantEqual(t, slices.Delete(slices.Clone(texts), hit, hit+1), got)
		wantEqual(t, []Damage{{Offset: start, Size: ends[hit] - start, AtEnd: hit == 2}}, damage)

		got, damage = scanned(file[:at])
		wantEqual(t, texts[:hit], got)
		if at > start {
			wantEqual(t, []Damage{{Offset: start, Size: at - start, AtEnd: true}}, damage)
		}
	}
	got, damage := scanned(append(file, make([]byte, 4096)...))
	wantEqual(t, texts, got)
	wantEqual(t, []Damage{{Offset: len(file), Size: 4096, AtEnd: true}}, damage)
}

func FuzzSegment(f *testing.F) {
	file, _ := segmentOf("first", "second")
	f.Add(file)
	f.Add(encodeEntry(noon, [][]byte{{1}, nil}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if arrived, records, ok := decodeEntry(data); ok {
			_, again, _ := decodeEntry(encodeEntry(arrived, records))
			wantEqual(t, records, again)
		}
		accounted := 0
		for _, damage := range scan("", data, func(size int, _ time.Time, _ [][]byte) { accounted += headerSize + size }) {
			accounted += damage.Size
		}
		wantEqual(t, len(data), accounted)
	})
}

func writeFormat1(t *testing.T, fs vfs.FS, dir, version string) {
	db, err := pebble.Open(dir, &pebble.Options{FS: fs, FormatMajorVersion: pebble.FormatWALSyncChunks, Logger: silentLogger{pebble.DefaultLogger}})
	check(t, err)
	check(t, db.Set([]byte("format"), []byte(version), pebble.Sync))
	check(t, db.Set([]byte("e1"), encodeEntry(noon, [][]byte{[]byte("in a table")}), pebble.Sync))
	check(t, db.Flush())
	check(t, db.Set([]byte("e2"), encodeEntry(noon, [][]byte{[]byte("in the log")}), pebble.Sync))
	check(t, db.Close())
}

func TestUpgradeCanBeInterruptedAnywhere(t *testing.T) {
	for allowed, finished := 0, false; !finished; allowed++ {
		fs, operations := vfs.NewMem(), 0
		writeFormat1(t, fs, "j", "1")
		j, _, err := open(&failingFS{fs, func(string) bool { operations++; return operations > allowed }}, "j", 1)
		if finished = err == nil; finished {
			check(t, j.Close())
		}
		texts, _ := left(t, fs, "j")
		slices.Sort(texts)
		wantEqual(t, []string{"in a table", "in the log"}, slices.Compact(texts))
		if names, _ := fs.List("j"); slices.ContainsFunc(names, func(name string) bool { return name != "LOCK" && !segmentName.MatchString(name) }) {
			t.Errorf("these files are left: %v", names)
		}
	}
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	for name, write := range map[string]func(dir string){
		"segment": func(dir string) { check(t, os.WriteFile(dir+"/000000000007.v3", []byte("later"), 0o600)) },
		"Pebble":  func(dir string) { writeFormat1(t, vfs.Default, dir, "9") },
	} {
		dir := t.TempDir()
		writeFormat1(t, vfs.Default, dir, "1")
		write(dir)
		snapshot := func() map[string]string {
			files := map[string]string{}
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				data, _ := os.ReadFile(dir + "/" + entry.Name())
				files[entry.Name()] = string(data)
			}
			return files
		}
		before := snapshot()
		if _, _, err := Open(dir, 100); err == nil || !strings.Contains(err.Error(), "run the release that wrote it") || !strings.Contains(err.Error(), dir) {
			t.Errorf("%s: got %v", name, err)
		}
		wantEqual(t, before, snapshot())
	}
}
