package claims

import (
	"maps"
	"slices"
	"strings"
)

type wordSet map[string]bool

func setOf(words string) wordSet {
	set := wordSet{}
	for w := range strings.FieldsSeq(words) {
		set[w] = true
	}
	return set
}

func union(sets ...wordSet) wordSet {
	all := wordSet{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

func stemsOf(words string) wordSet {
	set := wordSet{}
	for w := range strings.FieldsSeq(words) {
		set[stem(w)] = true
	}
	return set
}

func (s wordSet) any(words []string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return s[w] })
}

// byWord inverts a table whose values are lists of words.
func byWord[K comparable](table map[K]string) map[string]K {
	index := map[string]K{}
	for key, words := range table {
		for w := range strings.FieldsSeq(words) {
			index[w] = key
		}
	}
	return index
}

var irregularPast = map[string]string{
	"sent": "send", "resent": "resend", "paid": "pay", "repaid": "repay", "made": "make", "wrote": "write",
	"written": "write", "rewrote": "rewrite", "rewritten": "rewrite", "set": "set", "reset": "reset",
	"put": "put", "bought": "buy", "sold": "sell", "froze": "freeze", "frozen": "freeze",
	"unfroze": "unfreeze", "unfrozen": "unfreeze", "gave": "give", "given": "give", "took": "take",
	"taken": "take", "ran": "run", "reran": "rerun", "built": "build", "shut": "shut", "spun": "spin",
	"withdrew": "withdraw", "withdrawn": "withdraw", "told": "tell", "left": "leave", "tore": "tear",
	"torn": "tear", "cut": "cut", "let": "let", "held": "hold", "hid": "hide", "hidden": "hide",
	"undid": "undo", "undone": "undo", "rebuilt": "rebuild", "brought": "bring", "lent": "lend", "split": "split",
	"overwrote": "overwrite", "overwritten": "overwrite", "overrode": "override", "overridden": "override",
	"threw": "throw", "thrown": "throw", "drew": "draw", "drawn": "draw", "struck": "strike", "swept": "sweep",
	"rang": "ring", "rung": "ring", "forgave": "forgive", "forgiven": "forgive", "spent": "spend", "woke": "wake", "woken": "wake",
}

// isPast reports whether w looks like a past tense or a past participle.
func isPast(w string) bool {
	return len(w) > 3 && strings.HasSuffix(w, "ed") && !strings.HasSuffix(w, "eed") || irregularPast[w] != ""
}

// stem maps the forms of a lower-case English word to one key.
func stem(w string) string {
	if base, ok := irregularPast[w]; ok {
		w = base
	}
	if w == "listing" || w == "listings" {
		return "listing" // no list
	}
	switch n := len(w); {
	case n > 4 && (strings.HasSuffix(w, "ies") || strings.HasSuffix(w, "ied")):
		return w[:n-3] + "y"
	case n > 2 && w[n-1] == 's' && w[n-2] != 's':
		w = w[:n-1]
	}
	switch n := len(w); {
	case n > 5 && strings.HasSuffix(w, "ing"):
		w = w[:n-3]
	case n > 4 && strings.HasSuffix(w, "ed"):
		w = w[:n-2]
	case n > 3 && w[n-1] == 'e':
		w = w[:n-1]
	}
	if n := len(w); n > 3 && w[n-1] == w[n-2] {
		w = w[:n-1]
	}
	return w
}

// excerpt shortens text to one line for a reason.
func excerpt(text string) string {
	const limit = 160
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}

// maxText bounds how much of one argument list or result is read.
const maxText = 64 << 10

// ends returns long text's start and end, where results put their summaries.
func ends(text string) string {
	if len(text) <= maxText {
		return text
	}
	return text[:maxText/2] + "\n" + text[len(text)-maxText/2:]
}

// isMasked reports text from which the redact processor has taken a secret.
func isMasked(text string) bool { return strings.Contains(text, "[REDACTED:") }
