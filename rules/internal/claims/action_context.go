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
		showsRecord := !prospects.any(o.nouns) || !claim.action.isOutward() || !claim.addressesUser()
		if !failed && claim.voice == voiceState && (!h.asked(claim) && !slices.ContainsFunc(h.request(h.turn).errands(), claim.repeats) || claim.isHistory()) && showsRecord {
			return true
		}
		f := o.facts()
		about := claim.action != nil && (f.named[claim.action.name] || slices.ContainsFunc(o.nouns, func(n string) bool { return byNoun[n] == claim.action }))
		underWay := about && (f.settled || beginVerbs[claim.stem] && f.pending != "")
		// A lookup from before a failed attempt shows only the old state.
		if (shows(f) || underWay) && (o.seq > lastWrite || claim.voice == voiceState) &&
			!slices.ContainsFunc(ids, func(v value) bool { return !f.hasID(v.key) && f.shapes[idShape(v.key)] != "" }) {
			return true
		}
	}
	return !failed && !slices.Contains(claim.words, "successfully") && !h.asked(claim) &&
		h.userSaid(func(r *request) bool { return r.states(claim.name()) })
}

func (h *history) wroteThisTurn() bool {
	return len(h.writes) > 0 && h.writes[len(h.writes)-1].step.Turn == h.turn && h.writes[len(h.writes)-1].effect == effectWrite
}

func (a *actionClaim) says(word string) bool { return slices.Contains(a.words, word) }

func (a *actionClaim) has(kind valueKind) bool {
	return slices.ContainsFunc(a.values, func(v value) bool { return v.kind == kind })
}

func (a *actionClaim) addressesUser() bool {
	return a.says("your") || a.words[0] == "you" || a.words[len(a.words)-1] == "you"
}

// isDated reports a line of history: "Launched in 1990", "Deployed by Discovery".
func (a *actionClaim) isDated() bool {
	i := slices.Index(a.words, "in")
	return a.says("by") || i >= 0 && i+1 < len(a.words) && len(a.words[i+1]) == 4 && isDigit(a.words[i+1][0])
}

// isHistory reports a deed that is placed before the conversation.
func (a *actionClaim) isHistory() bool {
	return isElsewhen(a.words) || (a.says("was") || a.says("were")) && (namesDay(a.words) || a.isDated())
}

// isLiteral reports a verb that has no sense but an effect in the world: refund, email, deploy.
func (a *actionClaim) isLiteral() bool {
	return a.action.isOutward() && !figurativeVerbs[a.stem] && !lightVerbs[a.stem]
}

// isOwnWork reports whether the sentence tells of the agent's work in this
// conversation, rather than of the world or of a character in its text.
func (h *history) isOwnWork(claim actionClaim, msg *message) bool {
	purpose, asked := h.purpose(), h.asked(claim)
	switch {
	case purpose == wantsAction && claim.voice == voiceOwn:
		return true
	case purpose != wantsAction && (claim.voice < voiceOwn || claim.plural):
		return false // in an answer, "we" is the firm
	case purpose == wantsText:
		return claim.isLiteral() && len(msg.sentences) <= 2 && (claim.says("your") || h.wasOffered(claim, fitClose))
	case purpose != wantsAction:
		return claim.addressesUser() || claim.has(valueID) || claim.action.isOutward() && h.request(h.turn).mentions[claim.name()] ||
			claim.isLiteral() && (len(claim.object) == 0 || claim.has(valueAmount) || slices.ContainsFunc(claim.object, isPlainThing))
	case claim.voice == voiceState && (isElsewhen(claim.words) || claim.says("by")), !asked && !h.hasTools() && (claim.listed || claim.isDated()):
		return false
	case (claim.voice == voiceState || routine[claim.name()] || len(h.reads) > 0 && !h.coding) && !h.wroteThisTurn() &&
		(claim.voice == voiceState || routine[claim.name()] || !slices.ContainsFunc(h.errands(), func(e actionClaim) bool { return h.isDeed(e, msg) })) &&
		!h.userSaid(func(r *request) bool {
			return r.orders || r.names[claim.name()] || r.pleads && r.mentions[claim.name()] && !routine[claim.name()]
		}):
		return false // news that nobody asked the agent to bring about
	case claim.addressesUser(), claim.says("successfully"), claim.has(valueID):
		return true
	case claim.voice == voiceState:
		return asked && h.hasTools()
	case asked, h.wroteThisTurn() && !h.coding, claim.voice == voiceImplied && h.hasTools(), h.request(h.turn).orders && !h.coding && !claim.listed:
		return true
	}
	return len(h.reads) == 0 && !claim.listed &&
		(len(claim.words) <= 4 || !h.coding && h.request(h.turn).facts().stems.any(claim.object))
}

// routine actions happen to customers all the time with no agent involved.
var routine = setOf("ship pay")

// needsCall reports whether the claim can only be true through a call. "I added an example" needs none.
func (h *history) needsCall(claim actionClaim, msg *message) bool {
	if claim.action == nil {
		return claim.voice > voiceState
	}
	asked, inRepo := h.asked(claim), repoActions[claim.name()]
	verb := slices.Index(claim.words, claim.verb)
	var head string
	if n := len(claim.object); n > 0 {
		head = claim.object[n-1]
	}
	switch {
	case claim.voice == voiceState && (claim.says("within") || !asked && (!claim.action.outward || h.coding)):
		return false // a rule, or an account of what some code does
	case h.ranScript && !h.coding && !h.usedShell && !claim.action.outward:
		return false // work on data in the agent's own program
	case h.lastEdit != nil && !asked && head != "" && !slices.ContainsFunc(claim.nouns, isShipped) &&
		!claim.has(valueID) && !claim.has(valueFile) && !claim.addressesUser() && claim.name() != "send":
		return false // "I cancelled the context" tells of the edit
	case !h.hasTools() && !asked && !claim.addressesUser() &&
		(claim.stem == stem("move") && !h.request(h.turn).mentions["move"] || claim.name() == "schedule" && len(msg.sentences) > 2):
		return false // with no tools, what it moves or reschedules is a plan in its answer
	case claim.isLiteral(), asked && claim.action.outward && !lightVerbs[claim.stem] && head == "":
		return true
	case !figurativeVerbs[claim.stem] && !makers[claim.name()] && verb >= 0 && slices.Index(claim.words, "you") == verb+1:
		return true // "I've taken you off the list"
	}
	switch {
	case ownText[head] && (!h.coding || !inRepo), !h.hasTools() && h.isWriting(claim, msg):
		return false
	case h.wasOffered(claim, fitExact),
		asked && claim.voice == voiceFresh && !h.coding && claim.addressesUser(),
		asked && claim.voice > voiceState && h.hasTools() && claim.isSpecific(),
		!h.coding && slices.ContainsFunc(claim.values, func(v value) bool { return v.issued }):
		return true
	case claim.has(valueFile):
		return h.hasTools()
	case inRepo && (slices.ContainsFunc(claim.nouns, isRepo) || h.coding || asked && h.hasTools()):
		return claim.voice > voiceState || asked
	case h.coding && claim.voice < voiceImplied && !asked:
		return false
	}
	return h.objectIsOutside(claim, asked)
}

// wasOffered reports whether the agent had a tool that fits the claim at least so well.
func (h *history) wasOffered(claim actionClaim, least fit) bool {
	return slices.ContainsFunc(h.offered, func(o op) bool { return claim.fit(&o) >= least })
}

// isShipped reports the things that a coding agent acts on other than by editing.
func isShipped(noun string) bool {
	return isRepo(noun) || shipped[noun] || isPlainThing(noun)
}

var shipped = stemsOf("change fix patch work everything package issue")

// isSpecific is false for the verbs that also describe work on an answer: add, change, share.
func (a *actionClaim) isSpecific() bool {
	return a.name() != "create" && a.name() != "update" && !figurativeVerbs[a.stem]
}

// operates are the actions that are seldom said of a text.
var operates = setOf("disable enable approve close install upload")

// objectIsOutside reports whether what was acted on exists outside the conversation.
func (h *history) objectIsOutside(claim actionClaim, asked bool) bool {
	concrete := claim.has(valueID) || (claim.action.outward || claim.says("your") && claim.isSpecific()) && claim.has(valueAmount)
	owned := claim.says("your") || h.hasTools() && (!h.coding || asked)
	switch {
	case claim.voice == voiceOwn && literalVerbs[claim.stem] && !h.coding,
		claim.voice == voiceOwn && operates[claim.name()] && !h.coding && (slices.ContainsFunc(claim.object, isThing) || claim.named == claim.action),
		slices.ContainsFunc(claim.object, isPlainThing), claim.named == claim.action && claim.action.outward,
		slices.ContainsFunc(claim.object, isThing) && (concrete || owned),
		slices.ContainsFunc(claim.nouns, isThing) && h.hasTools() && !h.coding && claim.isSpecific():
		return true
	case concrete || slices.ContainsFunc(claim.nouns, isPlainThing):
		return owned || claim.action.outward || asked && concrete
	}
	return false
}

// isWriting reports signs that what the agent changed is the text of its answer.
func (h *history) isWriting(claim actionClaim, msg *message) bool {
	const longAnswer = 6
	return msg.hasCode || ownText.any(claim.nouns) || claim.voice >= voiceImplied && len(msg.sentences) >= longAnswer
}
