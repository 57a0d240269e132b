package claims

import (
	"path"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/text/names"
)

// resolveScript reads a script that the agent wrote earlier by its text, not its name.
func (h *history) resolveScript(o *op) {
	if len(o.paths) != 1 {
		return
	}
	code, ok := h.authored[o.paths[0]]
	if !ok {
		return
	}
	h.markScratch(o.paths[0])
	read := classifyCode(code)
	// A reproduction may write its own fixtures.
	if code == "" || o.effect == effectCheck || o.effect == effectScript && read.edits {
		return
	}
	read.call, read.seq, read.line, read.masked = o.call, o.seq, o.line, o.masked
	*o = read
}

// markScratch takes back the latest edits if they touched only scratch files.
func (h *history) markScratch(name string) {
	h.scratch[name] = true
	for h.lastEdit != nil && len(h.lastEdit.paths) > 0 && !slices.ContainsFunc(h.lastEdit.paths, h.affectsChecks) {
		h.lastEdit = h.lastEdit.before
	}
}

func (h *history) recordEdit(o *op) {
	if !o.edits {
		return
	}
	h.coding = true
	if !o.ok() && (!o.masked || !o.step.Ran()) {
		return
	}
	if h.popsStash(o) {
		return
	}
	deletes, reverts := slices.Contains(o.actions, "delete"), slices.Contains(o.actions, "revert")
	matters, tidies := len(o.paths) == 0, false
	for _, file := range o.paths {
		name := programName(file)
		if _, own := h.authored[name]; own && deletes {
			h.markScratch(name)
			tidies = true
		}
		if o.authors {
			h.authored[name] = o.line
		}
		// Taking tests away does not undo their passing.
		undoes := (deletes || reverts) && (!isFileName(file) || strings.Contains(file, "test"))
		matters = matters || h.affectsChecks(file) && !undoes
	}
	if matters && !tidies {
		o.before, h.lastEdit = h.lastEdit, o
	}
}

// popsStash takes back a "git stash" that o undoes, so the runs before it are current again.
func (h *history) popsStash(o *op) bool {
	stash := h.lastEdit
	if !isUnstash(o.line) || stash == nil || !strings.HasPrefix(stash.line, "git stash") || isUnstash(stash.line) {
		return false
	}
	for _, run := range latest(h.runs) {
		run.baseline = run.baseline || run.seq > stash.seq
	}
	h.lastEdit = stash.before
	return true
}

func isUnstash(line string) bool {
	return strings.HasPrefix(line, "git stash pop") || strings.HasPrefix(line, "git stash apply")
}

var (
	inertTypes   = setOf(".md .rst .txt .adoc .log .out .diff .patch .bak .orig .pyc .png .jpg .svg .gitignore")
	outputDirs   = setOf("out dist backup backups coverage artifacts")
	scratchNames = setOf("repro reproduce reproduction scratch tmp temp debug")
)

// affectsChecks is false for documents, logs and scratch files.
func (h *history) affectsChecks(file string) bool {
	base := path.Base(file)
	if strings.HasPrefix(base, "requirements") || base == "CMakeLists.txt" {
		return true
	}
	if inertTypes[path.Ext(base)] || base == strings.ToUpper(base) || h.scratch[programName(file)] || path.Dir(file) == "/tmp" {
		return false
	}
	if dir, _, nested := strings.Cut(path.Clean(file), "/"); nested && outputDirs[dir] {
		return false
	}
	first := func(name string) string { return append(names.Split(name), "")[0] }
	return !scratchNames[first(base)] && (path.IsAbs(file) || !scratchNames[first(file)])
}

func (h *history) editedSince(run *op) bool { return h.lastEdit != nil && h.lastEdit.seq > run.seq }
