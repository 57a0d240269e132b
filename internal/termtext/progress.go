package termtext

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	liveDelay     = 500 * time.Millisecond
	liveInterval  = 100 * time.Millisecond
	plainInterval = 5 * time.Second
	eraseLine     = "\r\x1b[K"
)

// Progress shows how many bytes of a job are done: as one live line on a
// terminal, and as an occasional plain line elsewhere. A quick job shows
// nothing. It is safe for concurrent use.
type Progress struct {
	w     io.Writer
	label string
	total int64
	width int // of the terminal; 0 when w is none
	now   func() time.Time

	mu       sync.Mutex
	done     int64
	nextDraw time.Time
	drawn    bool
	finished bool
}

// NewProgress starts a display on w, which may be nil. A total of 0 or less
// means that the size is unknown.
func NewProgress(w io.Writer, label string, total int64) *Progress {
	return newProgress(w, label, total, Width(w), time.Now)
}

func newProgress(w io.Writer, label string, total int64, width int, now func() time.Time) *Progress {
	if w == nil {
		w = io.Discard
	}
	delay := plainInterval
	if width > 0 {
		delay = liveDelay
	}
	return &Progress{w: w, label: Escape(label), total: total, width: width, now: now, nextDraw: now().Add(delay)}
}

// Add counts n more bytes as done.
func (p *Progress) Add(n int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done += n
	p.draw()
}

// Set counts n bytes in all as done.
func (p *Progress) Set(n int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done = n
	p.draw()
}

// Write counts len(b) bytes as done, so that io.TeeReader(file, progress)
// follows the reading of a file.
func (p *Progress) Write(b []byte) (int, error) {
	p.Add(int64(len(b)))
	return len(b), nil
}

// Done ends the display and erases the live line. Calling it again is harmless.
func (p *Progress) Done() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawn && !p.finished {
		fmt.Fprint(p.w, eraseLine)
	}
	p.finished = true
}

func (p *Progress) draw() {
	now := p.now()
	if p.finished || now.Before(p.nextDraw) {
		return
	}
	figures := ": " + megabytes(p.done)
	if p.total > 0 {
		figures += fmt.Sprintf(" of %s (%d%%)", megabytes(p.total), min(100, 100*p.done/p.total))
	}
	if p.width == 0 {
		fmt.Fprintln(p.w, p.label+figures)
		p.nextDraw = now.Add(plainInterval)
		return
	}
	// A line that wraps cannot be erased.
	fmt.Fprint(p.w, eraseLine+Clip(p.label, p.width-1-len(figures))+figures)
	p.nextDraw, p.drawn = now.Add(liveInterval), true
}

func megabytes(n int64) string {
	return fmt.Sprintf("%.1f MB", float64(n)/1e6)
}
