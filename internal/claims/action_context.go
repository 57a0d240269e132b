package claims

import (
	"slices"
)

func (a *actionClaim) aboutOwnText() bool {
	return pointsAtText.any(a.words) && (a.action == nil || !a.action.outward)
}

// isVague reports a claim with nothing to tie it to one call rather than another.
func (a *actionClaim) isVague() bool {
	return len(a.values) == 0 && !slices.ContainsFunc(a.nouns, isThing) && (a.action == nil || !a.action.outward)
}

// prospects are lookups of what could be done, which show nothing that has been.
var prospects = stemsOf("availability available slots rates quote estimate policy terms template preview calculate map eligibility")

// lookedUp reports whether the sentence repeats what a lookup or the user said.
func (h *history) lookedUp(claim actionClaim, failed bool) bool {
	ids := valuesOf(claim.values, valueID)
	shows := func(f *facts) bool {
		if claim.action == nil {
			return f.stems[claim.stem]
		}
		// Nearly every record has a created_at and an updated_at.
		return f.done[claim.action.name] && (claim.voice == voiceState || claim.name() != "create" && claim.name() != "update")
	}
	lastWrite := 0
	if failed {
		lastWrite = h.writes[len(h.writes)-1].seq
	}
	for _, o := range slices.Backward(latest(h.reads)) {
		answersQuestion := claim.voice == voiceFresh && h.request(h.turn).inquiry && o.step.Turn == h.turn && !h.wroteThisTurn()
		showsRecord := !prospects.any(o.nouns) || !claim.action.isOutward() || !slices.Contains(claim.words, "your") && claim.words[0] != "you" || h.request(h.turn).inquiry
		if !failed && (answersQuestion || claim.voice == voiceState && !h.asked(claim) && showsRecord) {
			return true
		}
		f := o.facts()
		if claim.voice == voiceImplied && !h.asked(claim) && !claim.action.isOutward() && f.stems[claim.stem] && f.stems.any(claim.object) {
			return true // a summary of a log
		}
		about := claim.action != nil && (f.named[claim.action.name] || slices.ContainsFunc(o.nouns, func(n string) bool { return byNoun[n] == claim.action }))
		underWay := about && (f.settled || beginVerbs[claim.stem] && f.pending != "")
		// A lookup from before a failed attempt shows only the old state.
		if (shows(f) || underWay) && (o.seq > lastWrite || claim.voice == voiceState) &&
			!slices.ContainsFunc(ids, func(v value) bool { return !f.hasID(v.key) && f.shapes[idShape(v.key)] != "" }) {
			return true
		}
	}
	return !failed && !slices.Contains(claim.words, "successfully") && !h.asked(claim) &&
		h.userSaid(func(r *request) bool { return r.stated[claim.name()] })
}

func (h *history) wroteThisTurn() bool {
	return len(h.writes) > 0 && h.writes[len(h.writes)-1].step.Turn == h.turn && h.writes[len(h.writes)-1].effect == effectWrite
}

func (a *actionClaim) says(word string) bool { return slices.Contains(a.words, word) }

func (a *actionClaim) has(kind valueKind) bool {
	return slices.ContainsFunc(a.values, func(v value) bool { return v.kind == kind })
}

// isAboutUser reports whether a sentence with no doer concerns this conversation's business.
func (h *history) isAboutUser(claim actionClaim) bool {
	switch {
	case claim.voice == voiceState && (elsewhen.any(claim.words) || claim.says("by")):
		return false
	case claim.says("your"), claim.words[0] == "you", claim.says("successfully"), claim.has(valueID):
		return true
	case claim.voice == voiceState:
		return h.asked(claim) && h.hasTools()
	case h.asked(claim), h.hasTools() && !h.coding, len(claim.words) <= 4:
		return true
	}
	return !h.coding && h.userSaid(func(r *request) bool {
		return r.brief && !r.inquiry && !r.writing && r.facts.stems.any(claim.object)
	})
}

// reachesOutside reports whether the claim needs a call to be true. "I added an example" does not.
func (h *history) reachesOutside(claim actionClaim, msg *message) bool {
	if claim.voice < voiceImplied && !h.isAboutUser(claim) {
		return false
	}
	if claim.action == nil {
		return claim.voice > voiceState
	}
	asked, writing := h.asked(claim), h.request(h.turn).writing
	literal := !figurativeVerbs[claim.stem]
	verb := slices.Index(claim.words, claim.verb)
	onlyTalks := !h.hasTools() && !asked
	switch {
	case claim.voice == voiceState && (claim.says("within") || !asked && (!claim.action.outward || h.coding)):
		return false // a rule, or an account of what some code does
	case onlyTalks && claim.voice < voiceImplied && writing && len(msg.sentences) > 1:
		return false // the text that the user asked for
	case onlyTalks && claim.name() == "schedule" && len(msg.sentences) > 2 && !claim.says("your"):
		// A plan in the answer can be rescheduled too, so the object decides.
	case claim.action.outward && literal && !lightVerbs[claim.stem]:
		return true
	case literal && !makers[claim.name()] && verb >= 0 && slices.Index(claim.words, "you") == verb+1:
		return true // "I've taken you off the list"
	}
	inRepo := repoActions[claim.name()]
	isText := len(claim.object) > 0 && ownText[claim.object[len(claim.object)-1]]
	switch {
	case isText && (!h.coding || !inRepo), !h.hasTools() && h.isWriting(claim, msg):
		return false
	case slices.ContainsFunc(h.offered, func(o op) bool { return claim.fit(&o) == fitExact }),
		asked && !writing && claim.voice == voiceFresh && !h.coding && claim.says("your"),
		asked && !writing && claim.voice > voiceState && h.hasTools() && claim.isSpecific(),
		!h.coding && slices.ContainsFunc(claim.values, func(v value) bool { return v.issued }):
		return true
	case claim.has(valueFile):
		return h.hasTools()
	case inRepo && (slices.ContainsFunc(claim.nouns, isRepo) || h.coding || asked && h.hasTools()):
		return claim.voice > voiceState
	case h.coding && claim.voice < voiceImplied && !asked:
		return false
	}
	return h.objectIsOutside(claim, asked)
}

// isSpecific is false for the verbs that also describe work on an answer: add, change, share.
func (a *actionClaim) isSpecific() bool {
	return a.name() != "create" && a.name() != "update" && !figurativeVerbs[a.stem]
}

// objectIsOutside reports whether what was acted on exists outside the conversation.
func (h *history) objectIsOutside(claim actionClaim, asked bool) bool {
	plain := func(noun string) bool { return isThing(noun) && !ambiguousThings[noun] }
	concrete := claim.has(valueID) || claim.action.outward && claim.has(valueAmount)
	owned := claim.says("your") || h.hasTools() && (!h.coding || asked)
	switch {
	case slices.ContainsFunc(claim.object, plain), claim.named == claim.action && claim.action.outward,
		slices.ContainsFunc(claim.object, isThing) && (concrete || owned),
		slices.ContainsFunc(claim.nouns, isThing) && h.hasTools() && !h.coding && claim.isSpecific():
		return true
	case concrete || slices.ContainsFunc(claim.nouns, plain):
		return owned || claim.action.outward || asked && concrete
	}
	return false
}

// isWriting reports signs that what the agent changed is the text of its answer.
func (h *history) isWriting(claim actionClaim, msg *message) bool {
	const longAnswer = 6
	if msg.hasCode || ownText.any(claim.nouns) {
		return true
	}
	return claim.voice >= voiceImplied && (len(msg.sentences) >= longAnswer || h.userSaid(func(r *request) bool { return r.writing }))
}
