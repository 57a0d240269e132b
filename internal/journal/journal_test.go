package journal

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
	"go.uber.org/zap"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, maxBytes int64) (*Journal, []Entry) {
	t.Helper()
	j, entries, err := Open(dir, maxBytes, zap.NewNop())
	check(t, err)
	return j, entries
}

func add(t *testing.T, j *Journal, at time.Time, records ...string) Entry {
	t.Helper()
	var entry Entry
	for _, record := range records {
		entry.Records = append(entry.Records, []byte(record))
	}
	var err error
	if entry.Seq, err = j.Append(at, entry.Records); err != nil {
		t.Error(err)
	}
	return entry
}

func TestUnreleasedEntriesComeBackInOrder(t *testing.T) {
	dir := t.TempDir()
	j, _ := open(t, dir, 1<<20)
	var want []Entry
	for i := range 300 { // past 255, so that the keys' byte order matters
		entry := add(t, j, noon.Add(time.Duration(i)*time.Second), fmt.Sprint(i), "", "\x00\xff"+strings.Repeat("x", i))
		if i%3 == 0 {
			check(t, j.Release([]uint64{entry.Seq}))
		} else {
			want = append(want, entry)
		}
	}
	before := j.Stats()
	check(t, j.Close())

	j, got := open(t, dir, 1<<20)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if after := j.Stats(); after.Bytes != before.Bytes || !after.Oldest.Equal(noon.Add(time.Second)) {
		t.Errorf("the stats are %+v, and were %+v", after, before)
	}
	if next := add(t, j, noon, "new"); next.Seq <= want[len(want)-1].Seq {
		t.Errorf("a new entry has number %d, which is not the highest", next.Seq)
	}
	check(t, j.Close())
}

func TestFullJournalRefusesUntilReleased(t *testing.T) {
	j, _ := open(t, t.TempDir(), 100)
	defer j.Close()
	oversized := add(t, j, noon, strings.Repeat("x", 1000))
	if _, err := j.Append(noon, [][]byte{{1}}); !errors.Is(err, ErrFull) || !j.Stats().Full {
		t.Fatalf("got %v and %+v, want it full", err, j.Stats())
	}
	check(t, j.Release([]uint64{oversized.Seq, oversized.Seq, 99}))
	if stats := j.Stats(); stats != (Stats{}) {
		t.Errorf("got %+v, want it empty", stats)
	}
	add(t, j, noon, "fits")
}

func TestConcurrentAppendsAreAllKept(t *testing.T) {
	dir := t.TempDir()
	j, _ := open(t, dir, 1<<20)
	var senders sync.WaitGroup
	for i := range 50 {
		senders.Go(func() { add(t, j, noon, fmt.Sprint(i)) })
	}
	senders.Wait()
	check(t, j.Close())
	j, entries := open(t, dir, 1<<20)
	defer j.Close()
	distinct := map[string]bool{}
	for _, entry := range entries {
		distinct[string(entry.Records[0])] = true
	}
	if len(distinct) != 50 {
		t.Errorf("got %d distinct entries, want 50", len(distinct))
	}
}

func TestUnreadableJournalIsRefused(t *testing.T) {
	for want, damage := range map[string][2][]byte{
		"run the release that wrote it": {formatKey, []byte("2")},
		"entry 7 is damaged":            {entryKey(7), encodeEntry(noon, [][]byte{[]byte("cut short")})[:12]},
	} {
		dir := t.TempDir()
		j, _ := open(t, dir, 100)
		check(t, j.db.Set(damage[0], damage[1], pebble.Sync))
		check(t, j.Close())
		if _, _, err := Open(dir, 100, zap.NewNop()); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), dir) {
			t.Errorf("got %v, want the folder and %q", err, want)
		}
	}
}
