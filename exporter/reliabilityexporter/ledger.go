package reliabilityexporter

import (
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/tracewarden/tracewarden/internal/parcel"
	"github.com/tracewarden/tracewarden/internal/tally"
	"github.com/tracewarden/tracewarden/rules"
	"github.com/tracewarden/tracewarden/trajectory"
)

// ledgerSize need only exceed the tasks that are open at once: one that is
// reopened brings its counts with it from the store.
const ledgerSize = 200_000

// ledger remembers what has been counted of each recent task.
type ledger struct {
	accounts *simplelru.LRU[trajectory.Key, *account]
}

type account struct {
	counted tally.Tally
	// inherited is what was counted of its traces while they had another name.
	inherited tally.Tally
}

func newLedger() *ledger {
	accounts, _ := simplelru.NewLRU[trajectory.Key, *account](ledgerSize, nil) // fails only for a size below 1
	return &ledger{accounts}
}

func (l *ledger) account(key trajectory.Key) *account {
	a, ok := l.accounts.Get(key)
	if !ok {
		a = &account{counted: tally.Tally{}}
		l.accounts.Add(key, a)
	}
	return a
}

// sofar brings the account up to date with what the store had counted.
func (l *ledger) sofar(p *parcel.Parcel) tally.Tally {
	a := l.account(p.Key)
	a.counted.Raise(p.Counted)
	a.counted.Add(a.inherited)
	a.inherited = nil
	return a.counted
}

// news returns what a revision adds to all that came before it.
func (l *ledger) news(p *parcel.Parcel, judgement *rules.Judgement) tally.Tally {
	return l.sofar(p).Raise(tally.Of(p.Task, judgement))
}

// retire hands a task's counts to the one that replaces it.
func (l *ledger) retire(p *parcel.Parcel) {
	counted := l.sofar(p)
	l.accounts.Remove(p.Key)
	successor := l.account(p.ReplacedBy)
	counted.Add(successor.inherited)
	successor.inherited = counted
}
