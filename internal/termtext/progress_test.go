package termtext

import (
	"strings"
	"testing"
	"time"
)

func TestProgress(t *testing.T) {
	for name, c := range map[string]struct {
		width int
		total int64
		step  time.Duration
		want  string
	}{
		"quick job":     {80, 4e6, time.Millisecond, ""},
		"plain lines":   {0, 4e6, 3 * time.Second, "Reading a\\nb: 2.0 MB of 4.0 MB (50%)\nReading a\\nb: 4.0 MB of 4.0 MB (100%)\n"},
		"unknown total": {0, 0, 2 * time.Second, "Reading a\\nb: 3.0 MB\n"},
		"live line":     {80, 8e6, 150 * time.Millisecond, eraseLine + `Reading a\nb: 4.0 MB of 8.0 MB (50%)` + eraseLine},
		"narrow window": {30, 8e6, 150 * time.Millisecond, eraseLine + `Read…: 4.0 MB of 8.0 MB (50%)` + eraseLine},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			now := time.Unix(0, 0)
			p := newProgress(&out, "Reading a\nb", c.total, c.width, func() time.Time { return now })
			for range 4 {
				now = now.Add(c.step)
				p.Add(1e6)
			}
			p.Done()
			p.Done()
			now = now.Add(time.Hour)
			p.Set(1)
			if out.String() != c.want {
				t.Errorf("got %q, want %q", out.String(), c.want)
			}
		})
	}
}
