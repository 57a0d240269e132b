package roster_test

import (
	"testing"
	"time"

	"github.com/tracewarden/tracewarden/internal/roster"
	"github.com/tracewarden/tracewarden/internal/store"
)

// The server's clock is an hour ahead of the local one.
func local(seconds int) time.Time  { return time.Unix(int64(1_000_000+seconds), 0) }
func server(seconds int) time.Time { return local(seconds).Add(time.Hour) }

func running(id string, beat, storedUntil int) store.Collector {
	return store.Collector{ID: id, Journal: id, State: store.CollectorRunning, StartedAt: server(0), BeatAt: server(beat), StoredUntil: server(storedUntil)}
}

func at(seconds int, collectors ...store.Collector) roster.Reading {
	return roster.Reading{Collectors: collectors, ServerTime: server(seconds), Began: local(seconds), Ended: local(seconds + 1)}
}

func want(t *testing.T, view roster.View, live, gone, storedUntil int) {
	t.Helper()
	if len(view.Peers.Live) != live || view.Peers.Present != (live > 0) || len(view.Gone) != gone || !view.Peers.StoredUntil.Equal(local(storedUntil)) {
		t.Errorf("got %+v, want %d live, %d gone, and all stored until %v", view, live, gone, local(storedUntil))
	}
}

func TestTheSlowestPeerIsAwaitedUpToTheTimeout(t *testing.T) {
	r := roster.New("b", time.Minute)
	want(t, r.Take(at(10, running("b", 9, 1))), 0, 0, 10)
	want(t, r.Take(at(20, running("a", 19, 17), running("c", 19, 12))), 2, 0, 12)
	want(t, r.Take(at(100, running("a", 99, 97), running("c", 99, 12))), 2, 0, 40)
}

func TestASilentPeerIsGivenUpAndCanReturn(t *testing.T) {
	r := roster.New("b", time.Minute)
	if view := r.Take(at(10, running("a", 9, 8))); view.Heir {
		t.Error("b is the heir while a lives")
	}
	want(t, r.Take(at(69, running("a", 9, 8))), 1, 0, 8)
	view := r.Take(at(70, running("a", 9, 8), running("c", 69, 68)))
	if want(t, view, 1, 1, 68); !view.Heir {
		t.Error("b is not the heir")
	}
	want(t, r.Take(at(80, running("a", 79, 78))), 1, 0, 78)
}

func TestAnOutageOfTheStoreCountsAgainstNoPeer(t *testing.T) {
	r := roster.New("b", time.Minute)
	r.Take(at(10, running("a", 9, 8)))
	r.LoseTouch()
	want(t, r.Take(at(600, running("a", 9, 8))), 1, 0, 8)
}

func TestFailuresNowAndThenDoNotKeepAPeerForEver(t *testing.T) {
	dead, stuck := roster.New("b", time.Minute), roster.New("b", time.Minute)
	var ofDead, ofStuck roster.View
	// Of each 30 seconds, the last 10 are out of touch.
	for now := 10; now <= 100; now += 10 {
		if now%30 == 10 && now > 10 {
			dead.LoseTouch()
			stuck.LoseTouch()
		}
		ofDead, ofStuck = dead.Take(at(now, running("a", 9, 8))), stuck.Take(at(now, running("a", now, 8)))
		if now < 90 {
			want(t, ofDead, 1, 0, 8)
			want(t, ofStuck, 1, 0, 8)
		}
	}
	want(t, ofDead, 0, 1, 100)
	want(t, ofStuck, 1, 0, 10)
}

func TestALoneForerunnersSilenceCountsFromItsLastBeat(t *testing.T) {
	self, dead := running("b", 600, 600), running("a", 9, 8)
	self.StartedAt = server(600)
	view := roster.New("b", time.Minute).Take(at(600, dead, self))
	if want(t, view, 0, 1, 600); !view.Eldest {
		t.Error("b is not to take up the open tasks")
	}

	r := roster.New("b", time.Minute)
	want(t, r.Take(at(50, dead)), 1, 0, 8)
	want(t, r.Take(at(78, dead)), 1, 0, 8)
	want(t, r.Take(at(79, dead)), 0, 1, 79)

	// Not so if there were several, or if the store has been away.
	want(t, roster.New("b", time.Minute).Take(at(600, dead, running("c", 9, 8), self)), 2, 0, 8)
	r = roster.New("b", time.Minute)
	r.LoseTouch()
	want(t, r.Take(at(600, dead, self)), 1, 0, 8)
}

func TestAPeerThatStoppedOrRestartedIsNotAwaited(t *testing.T) {
	stopped, successor, twin := running("a", 9, 9), running("d", 20, 7), running("e", 21, 19)
	stopped.State, successor.Journal, successor.StartedAt, twin.Journal = store.CollectorStopped, "c", server(15), "c"
	want(t, roster.New("b", time.Minute).Take(at(22, stopped, running("c", 9, 5), successor, twin)), 2, 2, 7)
}

func TestOnlyTheFirstToStartIsTheEldest(t *testing.T) {
	later := running("a", 9, 9)
	later.StartedAt = server(1)
	reading := at(10, later, running("b", 9, 9))
	if roster.New("a", time.Minute).Take(reading).Eldest || !roster.New("b", time.Minute).Take(reading).Eldest {
		t.Error("b alone started first")
	}
}

func TestLocalTimesGoToTheServersClock(t *testing.T) {
	reading := at(10)
	for from, to := range map[time.Time]time.Time{local(5): server(4), local(12): server(10), {}: server(10)} {
		if got := reading.Server(from); !got.Equal(to) {
			t.Errorf("%v is %v there, want %v", from, got, to)
		}
	}
}
