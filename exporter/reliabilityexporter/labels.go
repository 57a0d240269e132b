package reliabilityexporter

import (
	"strings"
	"sync"

	"github.com/tracewarden/tracewarden/internal/text/termtext"
)

const (
	overflowValue  = "__overflow__"
	maxLabelLength = 128
)

// labelLimiter keeps agents' text from growing the metrics without bound.
type labelLimiter struct {
	most int

	mu   sync.Mutex
	seen map[string]map[string]bool
}

func newLabelLimiter(most int) *labelLimiter {
	return &labelLimiter{most: most, seen: map[string]map[string]bool{}}
}

// value is text as a value of the named label.
func (l *labelLimiter) value(label, text string) string {
	text = termtext.Clip(strings.ToValidUTF8(text, "\uFFFD"), maxLabelLength)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.seen[label] == nil {
		l.seen[label] = map[string]bool{}
	}
	if !l.seen[label][text] && len(l.seen[label]) >= l.most {
		return overflowValue
	}
	l.seen[label][text] = true
	return text
}
