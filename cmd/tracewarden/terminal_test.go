package main

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// onTerminal returns what a command writes to a terminal as its standard output.
func onTerminal(t *testing.T, args ...string) string {
	t.Helper()
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	go func() {
		defer terminal.Close()
		run(t.Context(), args, nil, terminal, io.Discard)
	}()
	shown, _ := io.ReadAll(screen) // Linux reports the close as an error
	return string(shown)
}

func TestColorIsForTerminalsThatWantIt(t *testing.T) {
	for _, command := range []string{"check", "report"} {
		args := []string{command, "--rules", capturesPolicy, capturesFolder + "/strands"}
		if piped, _, _ := attempt("", args...); piped == "" || strings.Contains(piped, "\x1b") {
			t.Errorf("%s wrote to a pipe: %q", command, piped)
		}
		for _, c := range []struct {
			term, noColor string
			want          bool
		}{{"xterm", "", true}, {"xterm", "1", false}, {"dumb", "", false}} {
			t.Setenv("TERM", c.term)
			t.Setenv("NO_COLOR", c.noColor)
			if shown := onTerminal(t, args...); shown == "" || strings.Contains(shown, "\x1b[") != c.want {
				t.Errorf("%s with %+v wrote %q", command, c, shown)
			}
		}
	}
}
