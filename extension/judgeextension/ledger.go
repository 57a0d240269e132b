package judgeextension

import (
	"context"
	"time"

	"github.com/tracewarden/tracewarden/internal/store"
)

// ledger keeps the spending in a store that may not be connected yet.
type ledger struct{ service *store.Service }

func (l ledger) JudgeSpend(ctx context.Context, day time.Time) (store.JudgeSpend, error) {
	db, err := l.service.DB()
	if err != nil {
		return store.JudgeSpend{}, err
	}
	return db.JudgeSpend(ctx, day)
}

func (l ledger) AddJudgeSpend(ctx context.Context, day time.Time, spend store.JudgeSpend) error {
	db, err := l.service.DB()
	if err != nil {
		return err
	}
	return db.AddJudgeSpend(ctx, day, spend)
}
