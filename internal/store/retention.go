package store

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
)

// Expire deletes the tasks that were last stored before a time, whole, and the
// records that came before it and are in no task.
func (db *DB) Expire(ctx context.Context, before time.Time) error {
	// Records' times are in whole seconds, and must fall on the same side as their revision's.
	d, err := db.ListForDeletion(ctx, Selection{To: before.Truncate(time.Second), byStorage: true})
	if err != nil {
		return err
	}
	return errors.Join(d.Delete(ctx), d.Close(ctx))
}

// Retain expires what is older than a period, from now until ctx ends. Each round
// rewrites the files that it touches, so rounds are a tenth of the period apart, up to an hour.
func (s *Service) Retain(ctx context.Context, period time.Duration) {
	interval := min(max(period/10, time.Second), time.Hour)
	for {
		wait := interval
		db, err := s.DB()
		if err == nil {
			err = db.Expire(ctx, time.Now().Add(-period))
		}
		if err != nil {
			wait = min(interval, time.Minute)
		}
		if err != nil && ctx.Err() == nil && !errors.Is(err, ErrNotConnected) {
			s.logger.Error("Cannot delete what has passed its retention. This is retried", zap.String("error", s.Describe(err)))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}
