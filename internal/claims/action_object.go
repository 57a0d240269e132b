package claims

import (
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/names"
)

// describe fills in what the claim is about from the words around its verb.
func (a *actionClaim) describe(subject, rest []token) {
	about := subject
	a.definite = a.definite || len(subject) > 0 && (determiners[subject[0].word] || isID(subject[0].word))
	if that := slices.IndexFunc(about, func(t token) bool { return t.word == "that" }); that > 0 && that < len(about)-1 {
		about = about[that+1:]
	}
	if len(subject) == 0 {
		about = rest
	}
	for _, t := range about {
		if prepositions[t.word] && len(a.object) > 0 {
			break
		}
		a.object = appendStems(a.object, t)
	}
	all := slices.Concat(subject, rest)
	for _, t := range all {
		a.nouns = appendStems(a.nouns, t)
	}
	a.values = readValues(all)
	if len(about) > 0 && isFileName(about[0].raw) {
		a.values = append(a.values, fileValue(about[0].raw))
	}
	for _, noun := range a.object {
		if named := byNoun[noun]; named != nil && (a.named == nil || named.name == "send") {
			a.named = named
		}
	}
	money := slices.ContainsFunc(a.values, func(v value) bool { return v.kind == valueAmount })
	switch {
	case a.action == nil && lightVerbs[a.stem]:
		a.action = a.named
		if a.action == nil && slices.ContainsFunc(a.object, isThing) && a.stem != stem("confirm") && a.stem != stem("complete") {
			a.action = actionByName["create"]
		}
	case a.stem == stem("set") && a.named.isOutward():
		a.action = a.named
	case a.stem == stem("move") && money:
		a.action = actionByName["transfer"]
	case a.stem == stem("return") && money:
		a.action = actionByName["refund"]
	}
}

func isThing(noun string) bool { return things[noun] != nil }

func isPlainThing(noun string) bool { return isThing(noun) && !ambiguousThings[noun] }

func appendStems(stems []string, t token) []string {
	if determiners[t.word] || prepositions[t.word] || pronouns[t.word] || auxiliaries[t.word] || isAdverb(t.word) || t.word == "and" || isID(t.word) {
		return stems
	}
	name := t.raw
	if !isFileName(name) {
		name, _, _ = strings.Cut(name, ".") // a host's suffix is no noun
	}
	for _, w := range names.Split(name) {
		if len(w) > 1 {
			stems = append(stems, stem(w))
		}
	}
	return stems
}
