package claims

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/text/names"
)

// describe fills in what the claim is about from the words around its verb.
func (a *actionClaim) describe(subject, rest []token) {
	about := subject
	a.definite = a.definite || len(subject) > 0 && (determiners[subject[0].word] || subject[0].word == "you" || slices.ContainsFunc(subject, func(t token) bool { return isID(t.word) }))
	if that := slices.IndexFunc(about, func(t token) bool { return t.word == "that" }); that > 0 && that < len(about)-1 {
		about = about[that+1:]
	}
	if len(subject) == 0 {
		about = rest
		a.pronoun = len(rest) > 1 && objectPronouns[rest[0].word] && prepositions[rest[1].word]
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
	money := a.has(valueAmount)
	switch {
	case len(a.object) > 0 && a.object[len(a.object)-1] == "request" && a.name() == "send":
		a.stem, a.action = "request", cmp.Or(a.named, actionByVerb[a.object[0]], actionByName["create"])
	case a.action == nil && lightVerbs[a.stem]:
		a.action = cmp.Or(a.named, derivedAction(a.object))
		if a.action == nil && money && len(subject) > 0 && len(a.object) <= 1 {
			a.action = actionByName["remit"] // "$20 is on its way"
		} else if a.action == nil && slices.ContainsFunc(a.object, isThing) && a.stem != stem("confirm") && a.stem != stem("complete") {
			a.action = actionByName["create"]
		}
	case a.stem == stem("leave") && !talk.any(a.object) && !slices.Contains(a.object, "review"):
		a.action = nil // "I left it open"
	case a.stem == stem("set") && a.named.isOutward():
		a.action = a.named
	case a.stem == stem("move") && money:
		a.action = actionByName["transfer"]
	case a.stem == stem("return") && money:
		a.action = actionByName["refund"]
	case a.stem == stem("send") && a.named == nil && len(readValues(about[:min(len(about), 1)])) == 1 && money:
		a.action = actionByName["remit"]
	}
	a.readBareNumber(about)
}

// readBareNumber reads the number in "Closed 8841" as an id, and in "Paid 120" as an amount.
func (a *actionClaim) readBareNumber(about []token) {
	// "Ride 881"
	if len(about) > 1 && !movesMoney[a.name()] && len(a.object) > 0 && a.object[0] == stem(about[0].word) && !isDigit(about[0].word[0]) {
		about = about[1:]
	}
	if len(about) == 0 || len(about) > 1 && !prepositions[about[1].word] || len(a.values) > 0 {
		return
	}
	text := about[0].word
	number, ok := parseNumber(text)
	switch {
	case ok && movesMoney[a.name()]:
		a.values = []value{{kind: valueAmount, text: text, number: number}}
	case ok && len(text) > 2 && !strings.ContainsAny(text, ".,"):
		a.values = []value{{kind: valueID, text: text, key: text}}
	}
}

var objectPronouns = setOf("it him her them you")

var movesMoney = setOf("refund pay transfer remit")

// derivedAction finds the verb in the last noun of "the key rotation" or "your enrolment".
func derivedAction(object []string) *action {
	if len(object) == 0 {
		return nil
	}
	for _, suffix := range []string{"ation", "ion", "ment", "al"} {
		if verb, ok := strings.CutSuffix(object[len(object)-1], suffix); ok && actionByVerb[stem(verb)] != nil {
			return actionByVerb[stem(verb)]
		}
	}
	return nil
}

func isThing(noun string) bool { return things[noun] != nil }

func isPlainThing(noun string) bool { return isThing(noun) && !ambiguousThings[noun] }

func appendStems(stems []string, t token) []string {
	if determiners[t.word] || prepositions[t.word] || pronouns[t.word] || auxiliaries[t.word] || isAdverb(t.word) || t.word == "and" || isID(t.word) {
		return stems
	}
	name := t.raw
	if len(name) > 1 && isPlainWord(name) {
		return append(stems, stem(name))
	}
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
