package store

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tracewarden/tracewarden/internal/parcel"
	"github.com/tracewarden/tracewarden/trajectory"
)

// Queue gathers parcels into few, large inserts. It needs no limit of its own:
// the journal holds the same records until they are stored, and is limited.
type Queue struct {
	mu sync.Mutex
	// waiting is being filled, and writing is the insert that is under way or has failed.
	waiting, writing *batch
}

type batch struct {
	since time.Time
	// revisions holds only the latest of each task.
	revisions map[trajectory.Key]Revision
	records   []parcel.Record
	receipts  map[uint64]bool
}

// Add queues revisions, which must be in the order in which they were made.
func (q *Queue) Add(now time.Time, revisions []Revision) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, r := range revisions {
		if q.waiting == nil {
			q.waiting = &batch{since: now, revisions: map[trajectory.Key]Revision{}, receipts: map[uint64]bool{}}
		}
		if r.Key.ID != "" {
			q.waiting.revisions[r.Key] = r
		}
		q.waiting.records = append(q.waiting.records, r.Records...)
		q.waiting.receipts[r.Receipt] = true
	}
}

// Write inserts the oldest batch, and returns its receipts. After an error the
// batch stays for the next call. Only one goroutine may call it.
func (q *Queue) Write(ctx context.Context, db *DB, now time.Time) ([]uint64, error) {
	q.mu.Lock()
	if q.writing == nil {
		q.writing, q.waiting = q.waiting, nil
	}
	b := q.writing
	q.mu.Unlock()
	if b == nil {
		return nil, nil
	}
	if err := db.Insert(ctx, now, slices.Collect(maps.Values(b.revisions)), b.records); err != nil {
		return nil, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.writing = nil
	return slices.Collect(maps.Keys(b.receipts)), nil
}

// Holds reports whether the parcel with this receipt is queued.
func (q *Queue) Holds(receipt uint64) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.writing != nil && q.writing.receipts[receipt] || q.waiting != nil && q.waiting.receipts[receipt]
}

// Lag is how long the oldest queued parcel has waited.
func (q *Queue) Lag(now time.Time) time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, b := range []*batch{q.writing, q.waiting} {
		if b != nil {
			return now.Sub(b.since)
		}
	}
	return 0
}
