// Package ledger says what each revision of a task adds to the counters.
package ledger

import (
	"maps"
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/tracewarden/tracewarden/internal/revision/parcel"
	"github.com/tracewarden/tracewarden/internal/revision/tally"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

// Ledger remembers what has been counted of each recent task. It is not safe for concurrent use.
type Ledger struct {
	accounts *simplelru.LRU[trajectory.Key, *account]
	// seen holds breaches whatever their task, since a trace can change its task.
	seen *simplelru.LRU[string, struct{}]
}

type account struct {
	counted tally.Tally
	// inherited is what was counted of its traces while they had another name.
	inherited tally.Tally
	// standing are its breaches as last seen. One is true if only a preview has shown it.
	standing map[string]bool
}

// New returns a ledger of so many tasks. That need only exceed the tasks that are
// open at once: one that is reopened brings its counts with it from the store.
func New(size int) *Ledger {
	// Both fail only for a size below 1.
	accounts, _ := simplelru.NewLRU[trajectory.Key, *account](size, nil)
	seen, _ := simplelru.NewLRU[string, struct{}](size, nil)
	return &Ledger{accounts, seen}
}

func (l *Ledger) account(key trajectory.Key) *account {
	a, ok := l.accounts.Get(key)
	if !ok {
		a = &account{counted: tally.Tally{}, standing: map[string]bool{}}
		// The copies pin no record.
		l.accounts.Add(trajectory.Key{Namespace: strings.Clone(key.Namespace), ID: strings.Clone(key.ID)}, a)
	}
	return a
}

// isNew notes a breach, and reports whether this is its first sight.
func (l *Ledger) isNew(breach string) bool {
	known := l.seen.Contains(breach)
	l.seen.Add(breach, struct{}{})
	return !known
}

// sofar brings the account up to date with what the store had counted.
func (l *Ledger) sofar(p *parcel.Parcel) *account {
	a := l.account(p.Key)
	counts, breaches := p.Counted.Split()
	for breach := range breaches {
		if l.isNew(breach) {
			a.standing[breach] = false
		}
	}
	a.counted.Raise(counts)
	if !p.IsPreview() {
		a.counted.Add(a.inherited)
		a.inherited = nil
	}
	return a
}

// News returns what a parcel adds to all that came before it. Breaches are
// summed under their group's key.
func (l *Ledger) News(p *parcel.Parcel, judgement *rules.Judgement) tally.Tally {
	if p.Task == nil {
		if p.ReplacedBy.ID != "" {
			l.retire(p)
		}
		return nil
	}
	a := l.sofar(p)
	counts, breaches := tally.Of(p.Task, judgement).Split()
	news := a.counted.Raise(counts)
	for breach := range breaches {
		if l.isNew(breach) {
			news[tally.Group(breach)]++
		}
		if _, stands := a.standing[breach]; !stands || !p.IsPreview() {
			a.standing[breach] = p.IsPreview()
		}
	}
	for breach, previewed := range a.standing {
		if breaches[breach] > 0 || p.IsPartial() && !previewed {
			continue
		}
		delete(a.standing, breach)
		// An id changes when a better span for the same call arrives. One that
		// goes as another comes is taken to be that.
		if group := tally.Group(breach); news[group] > 0 {
			news[group]--
		}
	}
	maps.DeleteFunc(news, func(_ string, n uint32) bool { return n == 0 })
	return news
}

// retire hands a task's counts to the one that replaces it.
func (l *Ledger) retire(p *parcel.Parcel) {
	former, successor := l.sofar(p), l.account(p.ReplacedBy)
	for breach, previewed := range former.standing {
		if previewed || !p.IsPartial() {
			successor.standing[breach] = p.IsPreview()
			delete(former.standing, breach)
		}
	}
	// The counts wait for the revision, which knows what the store had counted.
	if !p.IsPreview() {
		former.counted.Add(successor.inherited)
		successor.inherited = former.counted
		l.accounts.Remove(p.Key)
	}
}
