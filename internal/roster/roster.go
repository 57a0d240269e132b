// Package roster works out, from the collectors' signs of life, which of them
// to wait for and whose tasks to take over. It has no clock or I/O of its own.
package roster

import (
	"slices"
	"time"

	"github.com/tracewarden/tracewarden/internal/assembly"
	"github.com/tracewarden/tracewarden/internal/store"
)

// Reading is the table of collectors at one moment.
type Reading struct {
	Collectors []store.Collector
	// ServerTime was the server's time somewhere between Began and Ended, which are by the local clock.
	ServerTime, Began, Ended time.Time
}

// local and Server move a time from one clock to the other. Both err on the early side, which is the safe one.
func (r Reading) local(t time.Time) time.Time { return r.Began.Add(t.Sub(r.ServerTime)) }

// Server takes a zero time for the present.
func (r Reading) Server(t time.Time) time.Time {
	if t.IsZero() || t.After(r.Ended) {
		return r.ServerTime
	}
	return r.ServerTime.Add(t.Sub(r.Ended))
}

// Roster follows the other collectors from one reading to the next.
type Roster struct {
	self    string
	timeout time.Duration
	// inTouchSince is since when readings have come without a failure.
	inTouchSince time.Time
	heard        map[string]beat
}

// beat is a collector's latest, and when it was first seen here.
type beat struct{ at, seen time.Time }

// New returns a roster that waits for no collector longer than timeout.
func New(self string, timeout time.Duration) *Roster { return &Roster{self: self, timeout: timeout} }

// View is what a reading means.
type View struct {
	Peers assembly.Peers
	// Gone have stopped, or been restarted, or been silent too long.
	Gone []store.Collector
	// Heir says that it falls to this collector to take over their tasks.
	Heir bool
	// Eldest says that no other that is running started earlier.
	Eldest bool
}

// LoseTouch notes that the store is away. The others cannot be heard
// meanwhile, so their time starts anew when it is back.
func (r *Roster) LoseTouch() { r.inTouchSince, r.heard = time.Time{}, nil }

// Take takes the latest reading.
func (r *Roster) Take(reading Reading) View {
	now := reading.Began
	if r.inTouchSince.IsZero() {
		r.inTouchSince = now
	}
	view := View{Heir: true, Eldest: true, Peers: assembly.Peers{Live: map[string]bool{}, StoredUntil: now}}
	started := reading.ServerTime
	if i := slices.IndexFunc(reading.Collectors, func(c store.Collector) bool { return c.ID == r.self }); i >= 0 {
		started = reading.Collectors[i].StartedAt
	}
	heard := map[string]beat{}
	for _, c := range reading.Collectors {
		if c.ID == r.self {
			continue
		}
		if heard[c.ID] = r.heard[c.ID]; !heard[c.ID].at.Equal(c.BeatAt) {
			heard[c.ID] = beat{c.BeatAt, now}
		}
		restarted := slices.ContainsFunc(reading.Collectors, func(next store.Collector) bool {
			return next.Journal == c.Journal && next.StartedAt.After(c.BeatAt)
		})
		if c.State != store.CollectorRunning || restarted || now.Sub(heard[c.ID].seen) >= r.timeout {
			view.Gone = append(view.Gone, c)
			continue
		}
		view.Peers.Present, view.Peers.Live[c.ID] = true, true
		view.Heir, view.Eldest = view.Heir && r.self < c.ID, view.Eldest && !c.StartedAt.Before(started)
		if until := reading.local(c.StoredUntil); until.Before(view.Peers.StoredUntil) {
			view.Peers.StoredUntil = until
		}
	}
	r.heard = heard
	// One that is alive and cannot store must not hold up the rest for ever.
	if limit := now.Add(-r.timeout); !limit.Before(r.inTouchSince) && limit.After(view.Peers.StoredUntil) {
		view.Peers.StoredUntil = limit
	}
	return view
}
