package nocontent

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/tracewarden/tracewarden/trajectory"
)

const (
	memoryBytes = 128 << 20
	// recordOverhead is about what a record costs beyond its bytes.
	recordOverhead = 300
)

// Memory holds the latest records whole, and never writes them anywhere. The
// zero value is ready, and safe for concurrent use.
type Memory struct {
	mu      sync.Mutex
	records *simplelru.LRU[recordID, trajectory.Record]
	bytes   int
}

type recordID struct {
	trace  pcommon.TraceID
	digest uint64
}

func (m *Memory) remember(record trajectory.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.records == nil {
		m.records, _ = simplelru.NewLRU[recordID, trajectory.Record](math.MaxInt, nil) // it fails only for a size below 1
	}
	id := recordID{record.TraceID(), record.Digest()}
	if m.records.Contains(id) {
		return
	}
	m.records.Add(id, record)
	for m.bytes += len(record.Bytes()) + recordOverhead; m.bytes > memoryBytes; {
		_, oldest, _ := m.records.RemoveOldest()
		m.bytes -= len(oldest.Bytes()) + recordOverhead
	}
}

// Restore gives stored records their content back, where it is still known.
func (m *Memory) Restore(records []trajectory.Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.records == nil {
		return
	}
	for i, record := range records {
		if whole, ok := m.records.Get(recordID{record.TraceID(), record.Digest()}); ok {
			records[i] = whole
		}
	}
}
