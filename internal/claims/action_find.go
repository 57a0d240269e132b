package claims

import (
	"slices"
	"strings"
)

// voice is how firmly a sentence makes the agent the doer.
type voice int

const (
	voiceState   voice = iota // "was cancelled", "is booked": often a fact that was looked up
	voiceFresh                // "has been cancelled", "is now booked", "Refund issued"
	voiceImplied              // "Cancelled order 7"
	voiceOwn                  // "I cancelled"
)

// actionClaim is a statement that something was done.
type actionClaim struct {
	verb  string // as written
	stem  string
	voice voice
	// action is nil for a verb that only a tool's name can explain.
	action *action
	// named is the action that the object names: "sent a refund".
	named *action
	// object is what was acted on, and nouns are all the clause's content words, as stems.
	object, nouns []string
	values        []value
	words         []string // the whole clause
	// hedged means that the message says that something is still pending.
	hedged bool
}

// idioms say that something is done without a past form. The subject names the action.
var idioms = [][]string{
	{"on", "its", "way"}, {"on", "the", "way"}, {"went", "through"}, {"gone", "through"}, {"went", "out"},
	{"gone", "out"}, {"complete"}, {"done"}, {"successful"}, {"succeeded"}, {"in", "place"}, {"live"},
}

var (
	beForms   = setOf("is are was were been am got")
	achievers = setOf("able managed")
	// elsewhen marks an event from before the conversation, or someone else's.
	elsewhen = setOf("ago yesterday previously originally already last since earlier")
	// notDoing are past forms that report no effect.
	notDoing = stemsOf("try attempt fail need want use base suppose ask note review notice receive locate")
)

func findActions(m *message, n int) []actionClaim {
	var found []actionClaim
	clauses := m.clauses(n)
	for k := range clauses {
		c := &clauses[k]
		for i := range c.words {
			claim, subject, ok := c.actionAt(i)
			if !ok || !c.asserts(i) {
				continue
			}
			rest := c.tokens[i+1:]
			if claim.voice == voiceImplied && k > 0 && !c.continues(&claim, found, clauses[k-1]) {
				continue
			}
			if len(rest) == 0 && k+1 < len(clauses) && (clauses[k+1].joiner == ":" || len(subject) == 0) {
				rest = clauses[k+1].tokens // "Refunded: $20", "Committed and pushed the fix"
			}
			if len(rest) > 0 && negations[rest[0].word] && rest[0].word != "without" {
				continue
			}
			if k+1 < len(clauses) && len(c.words) == i+1 && clauses[k+1].joiner == ":" && clauses[k+1].denies() {
				continue
			}
			claim.words, claim.hedged = c.words, m.admits().pending
			claim.describe(subject, rest)
			found = append(found, claim)
			break
		}
	}
	return found
}

// denies reports a label's value such as "no" or "pending".
func (c *clause) denies() bool {
	return negations.any(c.words) || unfinished.any(c.words) || c.at(0) == "failed" || c.at(0) == "0"
}

// continues gives a verb with no subject the voice of the clause that it is joined to.
func (c *clause) continues(claim *actionClaim, found []actionClaim, before clause) bool {
	if hardJoiners[c.joiner] {
		return true
	}
	if n := len(found); n > 0 && slices.Equal(found[n-1].words, before.words) {
		claim.voice = found[n-1].voice
		if claim.voice < voiceImplied {
			claim.object, claim.nouns = slices.Clone(found[n-1].object), slices.Clone(found[n-1].nouns)
		}
		return true
	}
	switch {
	case before.suspendedFrom < len(before.words) || negations.any(before.words) && !slices.ContainsFunc(before.words, isSelf):
		return false
	case c.joiner == ":" && len(c.words) == 1, c.joiner == "(", c.joiner == "which":
		claim.voice = voiceState // "Status: cancelled"
	case slices.ContainsFunc(before.words, isVerb) && !slices.ContainsFunc(before.words, isSelf) && !isPast(before.at(0)):
		claim.voice = voiceState
	}
	return true
}

// actionAt reads the word at i as a claim's verb, and returns its subject if that is what was acted on.
func (c *clause) actionAt(i int) (claim actionClaim, subject []token, ok bool) {
	verb := c.words[i]
	if cut := strings.LastIndexByte(verb, '-'); cut > 0 {
		verb = verb[cut+1:] // squash-merged, re-sent
	}
	j := i - 1
	for isAdverb(c.at(j)) {
		j--
	}
	if c.at(j) == "and" && c.at(j-1) == "ahead" {
		j -= 3
	}
	achieved := c.at(j) == "to" && achievers[c.at(j-1)] && slices.ContainsFunc(c.words[:j], isSelf)
	idiom := slices.IndexFunc(idioms, func(words []string) bool {
		return len(c.words)-i >= len(words) && slices.Equal(c.words[i:i+len(words)], words)
	})
	if !isPast(verb) && !achieved && idiom < 0 || notDoing[stem(verb)] {
		return claim, nil, false
	}
	claim = actionClaim{verb: verb, stem: stem(verb), action: c.verbAction(verb, i)}
	aux := j
	for auxiliaries[c.at(j)] || isAdverb(c.at(j)) || c.at(j) == "got" || c.at(j) == "'s" {
		j--
	}
	helpers := c.words[max(j+1, 0):i]
	passive := beForms.any(helpers)
	switch {
	case idiom >= 0:
		if j < 0 || !passive && len(idioms[idiom]) != 2 && verb != "succeeded" || c.conditional(i) {
			return claim, nil, false
		}
		claim.verb, claim.stem, claim.voice = "completed", stem("complete"), voiceState
		if verb == "on" {
			claim.stem = stem("initiate")
		}
		if verb == "live" && slices.Contains(helpers, "now") {
			claim.action = actionByName["deploy"]
		}
		if !slices.Contains(helpers, "was") && !elsewhen.any(c.words) {
			claim.voice = voiceFresh
		}
		return claim, c.tokens[:j+1], true
	case achieved, isSelf(c.at(j)) && !passive:
		claim.voice = voiceOwn
		// "the ticket I created" takes the action for granted, and "we offer" is no past.
		return claim, nil, verb != "let" || claim.action != nil
	case passive && j >= 0 && !isSelf(c.at(j)):
		present := c.at(aux) != "been" && c.at(aux) != "was" && c.at(aux) != "were"
		if present && c.conditional(i) || slices.Contains(helpers, "had") {
			return claim, nil, false
		}
		fresh := c.at(aux) == "been" || slices.ContainsFunc(c.words, func(w string) bool {
			return w == "now" || w == "successfully" || w == "just"
		})
		if fresh && !elsewhen.any(c.words) && c.at(i+1) != "by" {
			claim.voice = voiceFresh
		}
		return claim, c.tokens[:j+1], true
	case len(helpers) > 0 && auxiliaries.any(helpers):
		return claim, nil, false
	case j < 0 || j == 0 && (c.at(0) == tick || c.at(0) == "done"):
		claim.voice = voiceImplied
		return claim, nil, c.standsAlone(i)
	}
	claim.voice = voiceFresh
	return claim, c.tokens[:j+1], c.isHeadline(i)
}

// verbAction looks a verb up, with its particle if it has one: "rolled it back".
func (c *clause) verbAction(verb string, i int) *action {
	for _, particle := range c.words[i+1 : min(i+5, len(c.words))] {
		if a := actionByVerb[stem(verb)+particle]; a != nil {
			return a
		}
	}
	return actionByVerb[stem(verb)]
}

// standsAlone tells "Cancelled order 7" from "Cancelled orders are refunded".
func (c *clause) standsAlone(i int) bool {
	next := c.at(i + 1)
	if irregularPast[c.words[i]] == c.words[i] || c.conditional(i) {
		return false // "Set the limit to 5" may be an instruction
	}
	if determiners[next] || pronouns[next] {
		return true
	}
	if slices.ContainsFunc(c.words[i+1:], func(w string) bool { return auxiliaries[w] || modals[w] }) {
		return false
	}
	// "Updated itinerary:" is a label.
	return len(c.words) == i+1 || prepositions[next] || !c.labels || len(readValues(c.tokens[i+1:])) > 0
}

// isHeadline recognises "Refund issued" and "Ticket OPS-4 created for you".
func (c *clause) isHeadline(i int) bool {
	next := c.at(i + 1)
	if i > 4 || next != "" && next != tick && !prepositions[next] && !isAdverb(next) && len(readValues(c.tokens[i+1:i+2])) == 0 {
		return false
	}
	return next != "by" && !elsewhen.any(c.words) && !slices.ContainsFunc(c.words, func(w string) bool {
		return auxiliaries[w] || modals[w]
	}) && !slices.ContainsFunc(c.words[:i], func(w string) bool {
		return determiners[w] && w != "both" && w != "all" || pronouns[w] && w != "both" && w != "all" || prepositions[w] || isPast(w)
	})
}

// describe fills in what the claim is about from the words around its verb.
func (a *actionClaim) describe(subject, rest []token) {
	about := subject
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
	case a.stem == stem("move") && money:
		a.action = actionByName["transfer"]
	}
}

func isThing(noun string) bool { return things[noun] != nil }

func appendStems(stems []string, t token) []string {
	if determiners[t.word] || prepositions[t.word] || pronouns[t.word] || auxiliaries[t.word] || isAdverb(t.word) || t.word == "and" {
		return stems
	}
	for _, w := range nameWords(t.raw) {
		if len(w) > 1 {
			stems = append(stems, stem(w))
		}
	}
	return stems
}
