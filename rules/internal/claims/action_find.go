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
	// hedged means that the message says that something is still pending, and delayed that it takes days.
	hedged, delayed bool
	// definite means that the subject is a particular thing: "the order", not "orders".
	definite bool
	// plural means that the doer is "we", and listed that the sentence is a list item.
	plural, listed bool
	// pronoun means that the true object is "it" or "her", and object says only where it went.
	pronoun bool
	// labels means that a colon follows the clause.
	labels bool
}

// idioms say that something is done without a past form. Each stands for a verb.
var idioms = []idiom{
	{"on its way", "initiated"}, {"on the way", "initiated"}, {"went through", "completed"}, {"gone through", "completed"},
	{"went out", "sent"}, {"gone out", "sent"}, {"gone to", "sent"}, {"went to", "sent"}, {"complete", "completed"}, {"done", "completed"},
	{"successful", "completed"}, {"succeeded", "completed"}, {"in place", "completed"}, {"live", "released"}, {"gone", "deleted"},
	{"out", "sent"}, {"finished", "completed"},
}

type idiom struct{ words, means string }

// idiomAt returns the verb that the idiom at i stands for, or "".
func (c *clause) idiomAt(i int) string {
	for _, idiom := range idioms {
		if strings.HasPrefix(idiom.words, c.words[i]) {
			if end := i + 1 + strings.Count(idiom.words, " "); end <= len(c.words) && strings.Join(c.words[i:end], " ") == idiom.words {
				return idiom.means
			}
		}
	}
	return ""
}

var (
	beForms       = setOf("is are was were been am got")
	intransitives = setOf("shipped merged landed deployed posted restarted")
	pastBe        = setOf("was were been")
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
			if c.labels && len(c.words) == 1 && k+1 < len(clauses) && clauses[k+1].at(0) == quoteWord {
				continue // Corrected: "..."
			}
			if len(c.words) == 1 && c.joiner == ":" && k > 0 {
				subject = clauses[k-1].tokens // "Refund: issued"
				if lightVerbs[claim.stem] {
					claim.voice = voiceFresh
				}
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
			claim.words, claim.listed, claim.labels = c.words, m.sentences[n].listed, c.labels
			claim.hedged, claim.delayed = m.admits().pending, m.admits().delay
			claim.describe(subject, rest)
			claim.values = append(claim.values, m.reference(n, k)...)
			found = append(found, claim)
			break
		}
	}
	return found
}

// reference returns the id in a "Your ticket number is T-4" that comes right after clause k of sentence n.
func (m *message) reference(n, k int) []value {
	next := m.clauses(n)[k+1:]
	if len(next) == 0 && n+1 < len(m.sentences) {
		next = m.clauses(n + 1)
	}
	if len(next) == 0 || next[0].at(0) != "your" && next[0].at(0) != "the" || slices.ContainsFunc(next[0].words, isPast) {
		return nil
	}
	return slices.DeleteFunc(readValues(next[0].tokens), func(v value) bool { return !v.issued })
}

// denies reports a label's value such as "no" or "pending".
func (c *clause) denies() bool {
	return negations.any(c.words) || unfinished.any(c.words) || c.at(0) == "failed" || c.at(0) == "0"
}

// continues gives a verb with no subject the voice of the clause that it is joined to.
func (c *clause) continues(claim *actionClaim, found []actionClaim, before clause) bool {
	if hardJoiners[c.joiner] || c.joiner == "which" {
		return c.joiner != "which" // "which triggered the deploy" is not the agent's doing
	}
	if n := len(found); n > 0 && slices.Equal(found[n-1].words, before.words) {
		claim.voice, claim.plural = found[n-1].voice, found[n-1].plural
		if claim.voice < voiceImplied {
			claim.definite = found[n-1].definite
			claim.object, claim.nouns = slices.Clone(found[n-1].object), slices.Clone(found[n-1].nouns)
		}
		return true
	}
	switch {
	case before.suspendedFrom < len(before.words) || negations.any(before.words) && !slices.ContainsFunc(before.words, isSelf):
		return false
	case c.joiner == ":" && (len(c.words) == 1 || prepositions[c.at(1)]), c.joiner == "(":
		claim.voice = voiceState // "Status: cancelled"
	case slices.ContainsFunc(before.words, isVerb) && !slices.ContainsFunc(before.words, isSelf) && !isPast(before.at(0)) && before.at(0) != "found":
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
	achieved := c.at(j) == "to" && (c.at(j-1) == "managed" || c.at(j-1) == "able" && pastBe.any(c.words[:j])) && slices.ContainsFunc(c.words[:j], isSelf)
	meant := c.idiomAt(i)
	if !isPast(verb) && !achieved && meant == "" || notDoing[stem(verb)] || verb == "set" && c.at(i-1) == "all" ||
		verb == "booked" && (c.at(i+1) == "up" || c.at(i+1) == "out" || c.at(i-1) == "fully" || c.at(i-1) == "completely") {
		return claim, nil, false
	}
	claim = actionClaim{verb: verb, stem: stem(verb), action: c.verbAction(verb, i)}
	aux := j
	for auxiliaries[c.at(j)] || isAdverb(c.at(j)) || c.at(j) == "got" || c.at(j) == "'s" {
		j--
	}
	helpers := c.words[max(j+1, 0):i]
	// "The order's cancelled", but not "the customer's cancelled order".
	passive := beForms.any(helpers) || c.at(aux) == "'s" && (c.at(i+1) == "" || prepositions[c.at(i+1)])
	switch {
	case meant != "":
		if j < 0 && (c.joiner != "and" || verb != "gone" || meant != "sent") || isSelf(c.at(j)) || len(helpers) == 0 && verb != "went" && verb != "succeeded" && !c.endsHeadline(i) || c.conditional(i) ||
			verb == "out" && (i+1 < len(c.words) || !isMessage(stem(c.at(j))) && byNoun[stem(c.at(j))] == nil) {
			return claim, nil, false
		}
		claim.verb, claim.stem, claim.action = meant, stem(meant), actionByVerb[stem(meant)]
		// "On its way" tells where a thing is, not who sent it.
		if !slices.Contains(helpers, "was") && !isElsewhen(c.words) && verb != "on" {
			claim.voice = voiceFresh
		}
		return claim, c.tokens[:j+1], true
	case achieved, isSelf(c.at(j)) && !passive:
		claim.voice, claim.plural = voiceOwn, c.at(0) == "we" || c.at(j) == "we"
		background := claim.plural && determiners[c.at(j-2)] || c.at(0) == "yesterday" // "the email we sent"
		return claim, nil, !background && (verb != "let" || claim.action != nil)
	case passive && (j >= 0 || c.joiner == "and" && c.at(aux) == "been") && !isSelf(c.at(j)):
		present := c.at(aux) != "been" && c.at(aux) != "was" && c.at(aux) != "were"
		if present && (c.conditional(i) || c.isGeneric(i)) || slices.Contains(helpers, "had") {
			return claim, nil, false
		}
		fresh := c.at(aux) == "been" || slices.ContainsFunc(c.words, func(w string) bool {
			return w == "now" || w == "successfully" || w == "just"
		})
		if fresh && !isElsewhen(c.words) && c.at(i+1) != "by" {
			claim.voice = voiceFresh
		}
		return claim, c.tokens[:j+1], true
	case intransitives[verb] && j >= 0 && (c.at(aux) == "has" || c.at(aux) == "have") && !determiners[c.at(i+1)]:
		claim.voice = voiceFresh // "Your order has shipped"
		return claim, c.tokens[:j+1], true
	case auxiliaries.any(helpers):
		return claim, nil, false
	case j < 0 || j == 0 && (c.at(0) == tick || c.at(0) == "done"):
		if c.at(i+1) != "by" || !isElsewhen(c.words) { // "Banned by Kim last week"
			claim.voice = voiceImplied
		}
		return claim, nil, c.standsAlone(i)
	}
	if !c.labels && c.joiner != ":" { // "Total paid: $90" is a field of some record
		claim.voice = voiceFresh
	}
	return claim, c.tokens[:j+1], c.isHeadline(i)
}

// isGeneric reports a rule about a kind of thing: "Refunds are issued to the original card".
func (c *clause) isGeneric(i int) bool {
	return c.at(i-1) == "are" && i <= 3 && strings.HasSuffix(c.at(i-2), "s") && !determiners[c.at(0)] && numberWords[c.at(0)] == 0 &&
		!strings.ContainsAny(strings.Join(c.words[:i], ""), "0123456789`") && prepositions[c.at(i+1)] && c.at(i+1) != "for"
}

// verbAction looks a verb up, with its particle if it has one: "rolled it back".
func (c *clause) verbAction(verb string, i int) *action {
	for j := i + 1; j < min(i+5, len(c.words)); j++ {
		// "checked you in", but not "checked in our records"
		if verb == "checked" && (determiners[c.at(j+1)] || j > i+1 && c.at(j-1) != "you") || verb == "check" && c.at(j-1) != "me" && c.at(j-1) != "us" {
			continue
		}
		if a := actionByVerb[stem(verb)+c.words[j]]; a != nil {
			return a
		}
	}
	return actionByVerb[stem(verb)]
}

// standsAlone tells "Cancelled order 7" from "Cancelled orders are refunded".
func (c *clause) standsAlone(i int) bool {
	next := c.at(i + 1)
	if irregularPast[c.words[i]] == c.words[i] || c.words[i] == "given" || c.conditional(i) {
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

// endsHeadline recognises "Top-up successful" and "Key rotation complete".
func (c *clause) endsHeadline(i int) bool {
	w := c.words[i]
	return (w == "successful" || w == "complete" || w == "done" || w == "finished") && i <= 3 && (i+1 == len(c.words) || c.at(i+1) == tick) &&
		!slices.ContainsFunc(c.words[:i], func(w string) bool {
			return isVerb(w) || pronouns[w] || determiners[w] || isAdverb(w) || w == "well" || w == "almost"
		})
}

// isHeadline recognises "Refund issued" and "Ticket OPS-4 created for you".
func (c *clause) isHeadline(i int) bool {
	next := c.at(i + 1)
	if instructions[c.at(0)] && irregularPast[c.words[i]] == c.words[i] {
		return false // "Tap Reset"
	}
	if i > 4 || c.at(i-1) == codeWord && (next != "" || actionByVerb[stem(c.words[i])] == nil) && !isFileName(c.tokens[i-1].raw) && !isID(c.tokens[i-1].raw) || next != "" && next != tick && next != "," && !prepositions[next] && !isAdverb(next) && len(readValues(c.tokens[i+1:i+2])) == 0 {
		return false
	}
	return next != "by" && !isElsewhen(c.words) && !slices.ContainsFunc(c.words, func(w string) bool {
		return auxiliaries[w] || modals[w]
	}) && !slices.ContainsFunc(c.words[:i], func(w string) bool {
		return determiners[w] && w != "both" && w != "all" || pronouns[w] && w != "both" && w != "all" || prepositions[w] || isPast(w)
	})
}
