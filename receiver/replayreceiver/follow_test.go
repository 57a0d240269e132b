package replayreceiver

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tracewarden/tracewarden/internal/intake/tracefile"
)

func line(name string) string {
	return fmt.Sprintf(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":%q}]}]}]}`+"\n", name)
}

// scene is a follower in an empty folder, with a clock of its own.
type scene struct {
	*testing.T
	follower *follower
	now      time.Time
	seen     []string
}

func newScene(t *testing.T, paths ...string) *scene {
	t.Chdir(t.TempDir())
	s := &scene{T: t, now: time.Unix(1, 0)}
	s.follower = newFollower(paths, tracefile.Sink{
		Batch: func(b tracefile.Batch) error {
			s.seen = append(s.seen, b.Traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0).Name())
			return nil
		},
		Problem: func(p *tracefile.Problem) { s.seen = append(s.seen, fmt.Sprintf("%s:%d", p.File, p.Line)) },
	})
	t.Cleanup(s.follower.close)
	return s
}

func (s *scene) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) append(path, text string) {
	s.Helper()
	f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	s.check(err)
	defer f.Close()
	_, err = f.WriteString(text)
	s.check(err)
}

// poll checks the span names and the places of problems that one poll brings.
func (s *scene) poll(want string) {
	s.Helper()
	s.seen = nil
	s.check(s.follower.poll(s.Context(), s.now))
	if got := strings.Join(s.seen, " "); got != want {
		s.Errorf("got %q, want %q", got, want)
	}
}

func TestFollowAppendsAndNewFiles(t *testing.T) {
	s := newScene(t, ".")
	s.poll("")
	s.append("1.jsonl", "")
	s.poll("")
	s.append("1.jsonl", line("a")+line("b")[:20])
	s.poll("a")
	s.poll("")
	s.append("1.jsonl", line("b")[20:]+"oops\n"+line("c"))
	s.append("2.jsonl", line("d"))
	s.poll("b 1.jsonl:3 c d")
}

func TestFollowReportsAnAbandonedLineOnce(t *testing.T) {
	s := newScene(t, ".")
	s.append("f.jsonl", line("a")+line("b")[:20])
	s.poll("a")
	s.now = s.now.Add(settleTime)
	s.poll("f.jsonl:2")
	s.poll("")
	if s.follower.openFiles != 0 {
		t.Error("an idle file is still open")
	}
	s.append("f.jsonl", line("b")[20:])
	s.poll("b")
}

func TestFollowWaitsForAMissingPath(t *testing.T) {
	s := newScene(t, "f")
	s.poll("f:0")
	s.poll("")
	s.append("f", line("a"))
	s.poll("a")
}

func TestFollowTruncation(t *testing.T) {
	s := newScene(t, "f")
	s.append("f", line("a")+line("b"))
	s.poll("a b")
	s.check(os.WriteFile("f", []byte(line("c")), 0o600))
	s.poll("c")
	s.check(os.WriteFile("f", []byte(line("d")+line("e")), 0o600)) // regrown past the old end
	s.poll("d e")
}

func TestFollowRotation(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files are not held open on Windows")
	}
	for _, path := range []string{".", "f"} {
		s := newScene(t, path)
		s.append("f", line("a"))
		s.poll("a")
		s.append("f", line("b"))
		s.check(os.Rename("f", "e"))
		s.append("f", line("c"))
		s.poll("b c")
		s.append("e", line("d"))
		s.check(os.Remove("e"))
		s.poll("d")
		s.now = s.now.Add(settleTime)
		if s.poll(""); len(s.follower.moved) != 0 {
			t.Error("the deleted file is still held")
		}
	}
}
