package assembly

import (
	"cmp"
	"slices"
	"time"

	"github.com/tracewarden/tracewarden/internal/revision/parcel"
)

// delivery is a parcel that awaits its receipt.
type delivery struct {
	task   *task
	loads  []load
	sentAt time.Time
	bytes  int
}

type load struct {
	trace   *trace
	records []pendingRecord
}

// send puts the traces' unsent records in the parcel, and starts to await its receipt.
func (a *Assembler) send(now time.Time, p *parcel.Parcel, t *task, traces []*trace) *parcel.Parcel {
	d := &delivery{task: t, sentAt: now}
	for _, tr := range traces {
		if len(tr.unsent) == 0 {
			continue
		}
		p.Records = slices.Grow(p.Records, len(tr.unsent))
		for i := range tr.unsent {
			p.Records = append(p.Records, parcel.RecordOf(tr.unsent[i].Record))
		}
		d.loads, tr.unsent = append(d.loads, load{tr, tr.unsent}), nil
		tr.inFlight++
		if tr.task == nil {
			tr.wroteAt, tr.unchecked, tr.asked = cmp.Or(tr.wroteAt, now), tr.unchecked || a.peers.Present, false
		}
	}
	if t != nil {
		t.noteWrite(now)
		t.inFlight++
		d.bytes = t.bytes
		a.deliveryBytes += d.bytes
	}
	p.Receipt = a.nextReceipt()
	a.deliveries[p.Receipt] = d
	return p
}

// Stored takes the store's receipts. It passes over those of other assemblers.
func (a *Assembler) Stored(receipts []uint64) {
	for _, receipt := range receipts {
		if d := a.endDelivery(receipt); d != nil {
			if d.task != nil {
				d.task.wroteAt = d.sentAt
			}
			for _, l := range d.loads {
				l.trace.wroteAt = d.sentAt
				for i := range l.records {
					a.settle(l.records[i].entry)
				}
			}
		}
	}
}

// Redeliver has the next flush send again what was sent before a time and
// never reached the store. It returns the number of parcels lost.
func (a *Assembler) Redeliver(sentBefore time.Time, storeHolds func(receipt uint64) bool) (lost int) {
	for receipt, d := range a.deliveries {
		if !d.sentAt.Before(sentBefore) || storeHolds(receipt) {
			continue
		}
		a.endDelivery(receipt)
		for _, l := range d.loads {
			l.trace.unsent = append(l.trace.unsent, l.records...)
			if l.trace.task != nil {
				l.trace.task.wake(sentBefore)
			}
		}
		if d.task != nil {
			d.task.sent.arriving, d.task.sealed = -1, false
			d.task.wake(sentBefore)
		}
		lost++
	}
	return lost
}

// Excuse stops counting as work in hand the parcels whose records the store has
// refused. They may wait for ever, and must not hold up the rest.
func (a *Assembler) Excuse(receipts []uint64) {
	for _, receipt := range receipts {
		if d := a.deliveries[receipt]; d != nil {
			a.deliveryBytes, d.bytes = a.deliveryBytes-d.bytes, 0
		}
	}
}

func (a *Assembler) endDelivery(receipt uint64) *delivery {
	d := a.deliveries[receipt]
	if d == nil {
		return nil
	}
	delete(a.deliveries, receipt)
	a.deliveryBytes -= d.bytes
	for _, l := range d.loads {
		l.trace.inFlight--
	}
	if d.task != nil {
		d.task.inFlight--
	}
	return d
}

// Behind reports whether the last flush left work that was due.
func (a *Assembler) Behind() bool { return a.behind }

// Busy reports whether work, an answer or a receipt is outstanding.
func (a *Assembler) Busy() bool { return a.behind || a.asking || len(a.deliveries) > 0 }
