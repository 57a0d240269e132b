// Package ledger says what each revision of a task adds to the counters.
package ledger

import (
	"maps"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/tracewarden/tracewarden/internal/revision/parcel"
	"github.com/tracewarden/tracewarden/internal/revision/tally"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

// Ledger remembers what has been counted of each recent task. It is not safe for concurrent use.
type Ledger struct {
	// accounts are encoded. As maps they would be most of what the garbage collector scans.
	accounts *simplelru.LRU[trajectory.Key, []byte]
	// seen holds breaches whatever their task, since a trace can change its task.
	seen *simplelru.LRU[string, struct{}]
}

// New returns a ledger of so many tasks. That need only exceed the tasks that are
// open at once: one that is reopened brings its counts with it from the store.
func New(size int) *Ledger {
	// Both fail only for a size below 1.
	accounts, _ := simplelru.NewLRU[trajectory.Key, []byte](size, nil)
	seen, _ := simplelru.NewLRU[string, struct{}](size, nil)
	return &Ledger{accounts, seen}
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
			a.Standing[breach] = false
		}
	}
	a.Counted.Raise(counts)
	if !p.IsPreview() {
		a.Counted.Add(a.Inherited)
		a.Inherited = nil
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
	defer l.keep(p.Key, a)
	counts, breaches := tally.Of(p.Task, judgement).Split()
	news := a.Counted.Raise(counts)
	for breach := range breaches {
		if l.isNew(breach) {
			news[tally.Group(breach)]++
		}
		if _, stands := a.Standing[breach]; !stands || !p.IsPreview() {
			a.Standing[breach] = p.IsPreview()
		}
	}
	for breach, previewed := range a.Standing {
		if breaches[breach] > 0 || p.IsPartial() && !previewed {
			continue
		}
		delete(a.Standing, breach)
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
	for breach, previewed := range former.Standing {
		if previewed || !p.IsPartial() {
			successor.Standing[breach] = p.IsPreview()
			delete(former.Standing, breach)
		}
	}
	// The counts wait for the revision, which knows what the store had counted.
	if p.IsPreview() {
		l.keep(p.Key, former)
	} else {
		former.Counted.Add(successor.Inherited)
		successor.Inherited = former.Counted
		l.accounts.Remove(p.Key)
	}
	l.keep(p.ReplacedBy, successor)
}
