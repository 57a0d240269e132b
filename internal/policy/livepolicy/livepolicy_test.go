package livepolicy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tracewarden/tracewarden/internal/policy/livepolicy"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func ruleNamed(name string) string { return "rules: [{name: " + name + ", forbid: {tool: x}}]" }

func wantState(t *testing.T, state livepolicy.State, rule, problem string) {
	t.Helper()
	if got := state.Policy.Rules()[0].Name; got != rule || (state.Err == nil) != (problem == "") || problem != "" && !strings.Contains(state.Err.Error(), problem) {
		t.Fatalf("got rule %s and error %v, want %s and %q", got, state.Err, rule, problem)
	}
}

func TestABadFileLeavesTheOldPolicy(t *testing.T) {
	paths := []string{filepath.Join(t.TempDir(), "policy.yaml")}
	if _, err := livepolicy.Open(time.Time{}, paths); err == nil {
		t.Fatal("a missing file loaded")
	}
	write(t, paths[0], ruleNamed("first"))
	source, err := livepolicy.Open(time.Unix(1, 0), paths)
	if err != nil {
		t.Fatal(err)
	}
	write(t, paths[0], "rules: [{name: second, forbd: {}}]")
	wantState(t, source.Reload(time.Unix(2, 0)), "first", "forbd")
	if source, err = livepolicy.Open(time.Unix(3, 0), paths); err != nil || source.State().LoadedAt.Unix() != 1 {
		t.Fatalf("a rebuilt component did not get the old policy: %v", err)
	}
	write(t, paths[0], ruleNamed("third"))
	source.Reload(time.Unix(4, 0))
	wantState(t, livepolicy.Current(), "third", "")
}

// Kubernetes updates a ConfigMap by pointing a hidden link at a new folder.
func TestAChangeCountsOnceItHasSettled(t *testing.T) {
	dir := t.TempDir()
	link := func(target, name string) {
		_ = os.Remove(filepath.Join(dir, name))
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	write(t, filepath.Join(dir, "..1/policy.yaml"), ruleNamed("old"))
	write(t, filepath.Join(dir, "..2/policy.yaml"), ruleNamed("new"))
	link("..1", "..data")
	link("..data/policy.yaml", "policy.yaml")
	source, err := livepolicy.Open(time.Time{}, []string{dir})
	if err != nil {
		t.Fatal(err)
	}
	looks := func(want ...bool) {
		t.Helper()
		for i, changed := range want {
			if source.Changed() != changed {
				t.Fatalf("look %d: want changed to be %t", i+1, changed)
			}
		}
	}
	looks(false, false)
	link("..2", "..data")
	looks(false, true)
	wantState(t, source.Reload(time.Time{}), "new", "")
	looks(false, false)
}
