package trajectoryconnector

import (
	"context"
	"time"
)

const (
	// maxInboxBytes is how much may wait for the engine before senders are slowed.
	maxInboxBytes = 8 << 20
	// maxPause keeps a slowed request well within a sender's timeout.
	maxPause      = 2 * time.Second
	pauseInterval = 20 * time.Millisecond
)

// pace slows a sender while judging or storing falls behind. Otherwise a burst
// would fill the journal, and with it the memory, before any of it was judged.
func (e *engine) pace(ctx context.Context) {
	for waited := time.Duration(0); waited < maxPause && ctx.Err() == nil; waited += pauseInterval {
		if !e.behind.Load() && e.inboxBytes.Load() < maxInboxBytes {
			return
		}
		time.Sleep(pauseInterval)
	}
}
