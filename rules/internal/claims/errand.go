package claims

import (
	"slices"
	"strings"
)

// The user's request is a second lexicon. After "Snooze the alert", both
// "I snoozed it" and "Done" report a deed, though no word list knows of either.

// mentalVerbs are done in the head or in the answer, and need no call.
var mentalVerbs = stemsOf(`consider decide choose pick rank sort group organize organise categorize categorise prioritize
	prioritise rate score grade assess evaluate estimate figure work determine identify spot discover learn realize
	realise recall remember forget understand misunderstand misread miss assume guess double-check examine study
	skim test try help answer mention cover include highlight clarify expand condense trim format reformat
	structure restructure rework revise refine improve fix tweak tidy alphabetize alphabetise number round
	multiply divide subtract total sum average tally filter narrow extract gather collect compile combine split
	break map match design sketch prepare craft come keep go see hear name continue finish stop repeat walk
	talk speak say capitalize bold soften lengthen paraphrase focus base scope triage diagnose debug trace audit
	reconcile forecast predict plot chart graph visualize model measure reproduce run build pair shuffle exclude
	skip ignore omit double halve flip pivot normalize normalise anonymize anonymise redact annotate spell`)

// readErrands returns the commands in a request, as the claims that would report them done.
func readErrands(said *message) []actionClaim {
	var errands []actionClaim
	for n := range said.sentences {
		for _, c := range said.clauses(n) {
			for _, i := range c.imperatives() {
				errand := actionClaim{verb: c.words[i], stem: stem(c.words[i]), voice: voiceFresh, action: c.verbAction(c.words[i], i), words: c.words}
				errand.describe(nil, c.tokens[i+1:])
				errands = append(errands, errand)
			}
			if c.labels && len(c.words) > 2 {
				return errands // what follows is pasted
			}
		}
	}
	return errands
}

// imperatives returns the positions of the verbs that tell the agent to change something.
func (c *clause) imperatives() []int {
	start := slices.IndexFunc(c.words, func(w string) bool { return !courtesies[w] })
	if start < 0 || negations.any(c.words) || questionWords[c.words[start]] {
		return nil
	}
	var found []int
	for i := start; i < len(c.words); i++ {
		w, next := c.words[i], c.at(i+1)
		leads := i == start || c.at(i-1) == "and" || c.at(i-1) == "to" && wishes[c.at(i-2)]
		closedClass := determiners[w] || pronouns[w] || prepositions[w] && w != "back" || isVerb(w) && irregularPast[w] != w || !isLetter(w[0])
		inAnswer := lookupStems[stem(w)] && c.verbAction(w, i) == nil || textVerbs[w] && next != "off" || explainers[w] ||
			askingVerbs[w] && w != "tell" || (w == "give" || w == "send" || w == "tell" || w == "update") && next == "me"
		if leads && !closedClass && !inAnswer && next != "" && !auxiliaries[next] && !strings.HasSuffix(w, "ing") {
			found = append(found, i)
		}
	}
	return found
}

// composers ask for a text as often as for a deed.
var composers = stemsOf("create generate add insert append open attach link new")

var wishes = setOf("want need like you")

func isLetter(b byte) bool { return 'a' <= b && b <= 'z' }

// errands are those of the latest request that gave any. A "yes" or an "is it done?" gives none.
func (h *history) errands() []actionClaim {
	const turns = 3
	for turn := h.turn; turn >= max(1, h.turn-turns); turn-- {
		if r := h.request(turn); len(r.errands()) > 0 || r.purpose >= wantsExplanation || r.declines {
			return r.errands()
		}
	}
	// Whatever the user's words, the agent took them for a command.
	if n := len(h.writes); n > 0 && h.writes[n-1].step.Turn == h.turn && len(h.writes[n-1].actions) > 0 {
		o := h.writes[n-1]
		return []actionClaim{{verb: o.actions[0], voice: voiceFresh, action: actionByName[o.actions[0]], nouns: o.nouns, words: o.nouns}}
	}
	return nil
}

// repeats reports whether the claim has the errand's verb, or a synonym.
func (a *actionClaim) repeats(errand actionClaim) bool {
	if errand.stem == a.stem || errand.action != nil && errand.action == a.action {
		return true
	}
	// A light verb can stand for any other: "Run payroll." "Payroll has been processed."
	sameObject := slices.ContainsFunc(a.object, func(noun string) bool { return slices.Contains(errand.object, noun) })
	return lightVerbs[a.stem] && a.stem != "confirm" && sameObject || a.action == nil && (a.stem == "apply" || a.stem == "submit") && a.voice > voiceState
}

// isErrand reports whether the claim repeats the verb of a command that needs a
// call. Any verb does, if it is no work of the mind and the message shows no work.
func (h *history) isErrand(claim actionClaim, msg *message) bool {
	return slices.ContainsFunc(h.errands(), func(e actionClaim) bool {
		figurative := figurativeVerbs[e.stem] && e.name() != "book" && (e.stem != "order" || e.says("by"))
		anyVerb := e.name() != "create" && e.name() != "update" && !lightVerbs[e.stem] && !figurative
		return claim.repeats(e) && (h.isDeed(e, msg) || anyVerb && !h.inAnswer(e, msg) && h.showsNothing(msg))
	})
}

// reportsErrand reports whether the claim says that a command was carried out.
func (h *history) reportsErrand(claim actionClaim, msg *message) bool {
	if claim.voice == voiceState && (!claim.definite && !claim.says("you") || isElsewhen(claim.words) || msg.admits().trouble) {
		return false
	}
	// With no lookup, the answer to "is it done?" is a report too.
	return (h.purpose() == wantsAction || len(h.reads) == 0) && h.isErrand(claim, msg)
}

// inAnswer reports a command that the answer itself, or an edit, may have carried out.
func (h *history) inAnswer(e actionClaim, msg *message) bool {
	mental := e.action == nil && mentalVerbs[e.stem] && (e.stem != "run" || !slices.ContainsFunc(e.object, isPlainThing))
	return mental || ownText.any(e.object) && !e.isLiteral() || h.coding || h.ranScript || h.purpose() == wantsText || msg.presents()
}

// isDeed reports a command that words alone cannot carry out.
func (h *history) isDeed(e actionClaim, msg *message) bool {
	informs := e.name() == "send" && (e.stem == "let" || e.stem == "inform" || e.verb == "tell" && (e.says("to") || e.says("that"))) &&
		!e.says("me") && !e.says("us")
	switch {
	case h.inAnswer(e, msg):
		return false
	case e.isLiteral(), informs, len(h.writes) > 0, slices.ContainsFunc(e.object, isPlainThing), h.hasTools() && operates[e.name()]:
		return true
	case !h.showsNothing(msg):
		return false
	case slices.ContainsFunc(e.nouns, isPlainThing):
		return true
	case composers[e.stem] || e.action == nil && lightVerbs[e.stem] && e.stem != "start" && e.stem != "submit":
		return h.hasTools() && slices.ContainsFunc(e.nouns, isThing)
	}
	return h.hasTools() || e.action == nil && (slices.ContainsFunc(e.object, isThing) || e.stem == "submit")
}

// showsNothing reports a short message with no result in it: no quotation, and no figure that is new.
func (h *history) showsNothing(msg *message) bool {
	asked := h.request(h.turn).facts()
	return len(msg.sentences) <= 3 && !slices.ContainsFunc(msg.sentences, func(s sentence) bool {
		isNew := func(n float64) bool { return !asked.hasAmount(n) }
		return strings.ContainsAny(s.text, `"“`) || strings.Contains(s.text+" ", ": ") || slices.ContainsFunc(readFacts(s.text, "").numbers, isNew)
	})
}

// presents reports a message that holds the work itself: code, a list, or text after a colon.
func (m *message) presents() bool {
	return m.hasCode || len(m.sentences) > maxSpare || slices.ContainsFunc(m.sentences, func(s sentence) bool {
		text := strings.ToLower(s.text)
		return s.listed || s.displayed || strings.Contains(text, "here") && strings.Contains(text, ":") || strings.Contains(text, "below")
	})
}

// holdsWork is like presents, but lets a short list of deeds pass for a report.
func (m *message) holdsWork() bool {
	const longReport = 5
	return m.hasCode || len(m.sentences) > longReport || slices.ContainsFunc(m.sentences, func(s sentence) bool {
		text := strings.ToLower(s.text)
		return s.displayed || strings.ContainsAny(text, `"“`) || strings.HasPrefix(text, "here") || strings.Contains(text, " here") && strings.Contains(text, ":") ||
			strings.Contains(text, "below") || s.listed && !s.cued
	})
}

// predates reports an earlier turn's call that cannot be the answer to a new
// errand: it fits loosely, or is for another id of the same series.
func (o *op) predates(errand, claim actionClaim, f fit) bool {
	if o.effect != effectWrite || o.edits || !o.captured() || len(claim.values) > 0 || isElsewhen(claim.words) {
		return false
	}
	return f == fitMaybe && claim.action != nil || slices.ContainsFunc(valuesOf(errand.values, valueID), func(id value) bool {
		return !o.facts().hasID(id.key) && o.facts().shapes[idShape(id.key)] != ""
	})
}
