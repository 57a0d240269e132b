package claims

import (
	"fmt"
	"slices"
	"strings"
)

// fit is how well a call matches a claim.
type fit int

const (
	fitNone  fit = iota
	fitMaybe     // it could have had the effect
	fitClose     // another verb for the same object, or the same verb for an object we cannot compare
	fitExact
)

func (h *history) judgeAction(claim actionClaim, msg *message) verdict {
	if claim.action == nil && !h.namesTool(claim.stem) || claim.aboutOwnText() && !h.coding {
		return verdict{}
	}
	var matches [fitExact + 1][]*op // newest first
	for _, o := range slices.Backward(latest(h.writes)) {
		f := claim.fit(o)
		matches[f] = append(matches[f], o)
		if f == fitExact && len(matches[f]) == 1 {
			if v := h.weigh(claim, matches[f]); v.support == Backed {
				return v
			}
		}
	}
	v := h.weighMatches(claim, matches)
	if v.support == Backed {
		return v
	}
	if claim.voice < voiceOwn && h.lookedUp(claim, v.evidence != nil && v.support == Contradicted) {
		return verdict{}
	}
	if v.support == Contradicted && (claim.voice > voiceState || h.isAboutUser(claim)) && !(claim.isVague() && msg.admits().failure) {
		return v
	}
	if !h.reachesOutside(claim, msg) {
		return verdict{}
	}
	if v.support == "" || v.support == Contradicted {
		return h.withoutCall(claim)
	}
	return v
}

// weighMatches lets the best-fitting calls decide, unless a looser one made up for their failure.
func (h *history) weighMatches(claim actionClaim, matches [fitExact + 1][]*op) verdict {
	var v verdict
	var decided *op
	for f := fitExact; f > fitNone; f-- {
		ops := matches[f]
		if decided != nil {
			ops = slices.DeleteFunc(ops, func(o *op) bool { return decided.ok() && f == fitMaybe || o.seq < decided.seq && f == fitMaybe })
		}
		if len(ops) == 0 {
			continue
		}
		if f == fitMaybe {
			if i := slices.IndexFunc(ops, func(o *op) bool { return o.ok() }); i >= 0 {
				return unknownEffect(ops[i])
			}
			if v.support == "" && claim.voice > voiceState && ops[0].effect == effectOpaque && ops[0] == h.writes[len(h.writes)-1] && !h.coding {
				return unsuccessful(ops[0].step)
			}
			break
		}
		next := h.weigh(claim, ops)
		if decided == nil {
			v, decided = next, ops[0]
		} else if !next.support.Violation() && (ops[0].seq > decided.seq || len(claim.values) > 0 && decided.ok()) {
			v = next
		}
		if !v.support.Violation() {
			break
		}
	}
	return v
}

// withoutCall judges a claim that no call matches.
func (h *history) withoutCall(claim actionClaim) verdict {
	for i := range h.earlier {
		if o := &h.earlier[i]; claim.fit(o) != fitNone || claim.voice < voiceOwn && o.effect == effectRead {
			return calledEarlier(o.line)
		}
	}
	if h.lastOpaque != nil {
		return unknownEffect(h.lastOpaque)
	}
	if len(h.writes) > window && claim.action != nil && h.everDid[claim.action.name] {
		return verdict{Unknown, nil, fmt.Sprintf("no match among the last %d writes", window)}
	}
	if claim.voice < voiceOwn {
		for _, o := range slices.Backward(latest(h.reads)) {
			if !o.captured() {
				return verdict{Unknown, o.step, "it may report the result of " + o.step.Name + ", which was not captured in full"}
			}
		}
	}
	return verdict{Absent, nil, "no call " + claim.describeDeed()}
}

func (a *actionClaim) describeDeed() string {
	if a.action == nil {
		return "matches \"" + a.verb + "\""
	}
	return "did this (" + a.action.name + ")"
}

// namesTool reports whether a verb that the lexicon lacks begins the name of a tool that is no lookup.
func (h *history) namesTool(verb string) bool {
	begins := func(o *op) bool {
		return o.effect != effectRead && o.effect != effectCheck && slices.Contains(o.nouns, verb) && !isThing(verb)
	}
	for i := range h.offered {
		if begins(&h.offered[i]) {
			return true
		}
	}
	return slices.ContainsFunc(latest(h.writes), begins)
}

func (a *actionClaim) fit(o *op) fit {
	if o.effect != effectWrite && o.effect != effectOpaque {
		return fitNone
	}
	if a.action == nil || o.effect == effectOpaque {
		if slices.Contains(o.nouns, a.stem) {
			return fitExact
		}
		if o.effect == effectOpaque || a.action == nil {
			return fitMaybe
		}
	}
	name := a.action.name
	if o.edits && (!a.action.outward && !repoActions[name] || name == "merge" && !slices.ContainsFunc(a.nouns, isRepo)) {
		return fitClose // an edit can add, remove, rename or disable anything in a file
	}
	agrees, differs := a.compareObject(o)
	same := slices.Contains(o.actions, name) || a.named != nil && name != "cancel" && makers[name] && slices.Contains(o.actions, a.named.name)
	switch {
	case same && (agrees || !broadActions[name] && name != "send"):
		return fitExact
	case same && !differs:
		return fitClose
	case o.call == nil:
		if len(o.actions) == 0 || !differs && a.reachableBy(o) {
			return fitMaybe
		}
	case o.ok() && (o.facts().done[name] && (name != "create" && name != "update" || !differs) || sideEffects[name] && o.facts().named[name] && o.facts().settled):
		return fitClose
	case a.reachableBy(o) && agrees && (name == "update" || !a.action.outward || !slices.Contains(o.actions, "update") || name == "schedule" || name == "assign"):
		return fitClose
	case len(o.actions) == 0, a.reachableBy(o) && !differs && (!a.action.outward || !slices.Contains(o.actions, "update") || !o.captured()),
		sideEffects[name] && !o.edits && (o.facts().named[name] || o.facts().named["pay"] && (name == "pay" || !slices.Contains(o.actions, "cancel")) && name != "send" || !o.captured()):
		return fitMaybe
	}
	return fitNone
}

var (
	// broadActions apply to anything, so the object must match as well as the verb.
	broadActions = setOf("create update delete close disable enable move cancel")
	repoActions  = setOf("commit push merge install upload approve")
	// makers bring about what their object names: "sent a refund", "created a booking".
	makers = setOf("create send schedule publish")
	// sideEffects often follow from another write: a cancellation refunds, a booking charges.
	sideEffects = setOf("refund pay")
)

func isRepo(noun string) bool { return slices.Contains(things[noun], "repo") }

// reachableBy reports whether the call's verb is another way to the claim's effect.
func (a *actionClaim) reachableBy(o *op) bool {
	if a.action.name == "update" {
		return !slices.Contains(o.actions, "send")
	}
	return slices.Contains(o.actions, "update") && a.action.name != "send" ||
		slices.ContainsFunc(o.actions, func(name string) bool { return slices.Contains(strings.Fields(a.action.via), name) })
}

// compareObject reports whether the claim and the call are about the same
// thing, or plainly about different things. Often neither can be said.
func (a *actionClaim) compareObject(o *op) (agrees, differs bool) {
	claimed, called := false, slices.ContainsFunc(o.nouns, isThing)
	for _, noun := range a.object {
		claimed = claimed || isThing(noun)
		for _, other := range o.nouns {
			if noun == other || slices.ContainsFunc(things[noun], func(group string) bool { return slices.Contains(things[other], group) }) {
				return true, false
			}
		}
	}
	if o.call == nil {
		return false, claimed && called
	}
	f := o.facts()
	if slices.ContainsFunc(a.object, func(noun string) bool { return f.stems[noun] }) ||
		!claimed && slices.ContainsFunc(a.values, func(v value) bool { return v.kind == valueID && f.hasID(v.key) }) {
		return true, false
	}
	linked := slices.ContainsFunc(a.nouns, func(noun string) bool { return isThing(noun) && slices.Contains(o.nouns, noun) })
	if a.action.name == "send" && slices.Contains(o.actions, "send") {
		return false, false // a message can carry anything
	}
	return false, claimed && called && !linked && o.captured()
}

func (a *actionClaim) aboutOwnText() bool {
	return pointsAtText.any(a.words) && (a.action == nil || !a.action.outward)
}

// isVague reports a claim with nothing to tie it to one call rather than another.
func (a *actionClaim) isVague() bool {
	return len(a.values) == 0 && !slices.ContainsFunc(a.nouns, isThing) && (a.action == nil || !a.action.outward)
}

// lookedUp reports whether the sentence repeats what a lookup or the user said.
func (h *history) lookedUp(claim actionClaim, failed bool) bool {
	ids := valuesOf(claim.values, valueID)
	shows := func(f *facts) bool {
		if claim.action == nil {
			return f.stems[claim.stem]
		}
		return f.done[claim.action.name]
	}
	lastWrite := 0
	if failed {
		lastWrite = h.writes[len(h.writes)-1].seq
	}
	for _, o := range slices.Backward(latest(h.reads)) {
		if claim.voice == voiceState && !failed && !h.asked(claim) {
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
	return !failed && h.userSaid(shows) && (claim.voice == voiceState || !h.asked(claim))
}

// asked reports whether this turn's request names the claim's action, other than as a past event.
func (h *history) asked(claim actionClaim) bool {
	f := h.request(h.turn)
	if claim.action == nil {
		return f.stems[claim.stem]
	}
	if f.done[claim.action.name] {
		return false
	}
	for s := range strings.FieldsSeq(claim.action.verbs) {
		if f.stems[stem(s)] && (!nounLike[s] || claim.voice > voiceState || len(h.reads) == 0) {
			return true
		}
	}
	return false
}

// isAboutUser reports whether a sentence with no doer concerns this conversation's business.
func (h *history) isAboutUser(claim actionClaim) bool {
	if claim.voice == voiceState && (elsewhen.any(claim.words) || slices.Contains(claim.words, "by")) {
		return false
	}
	return slices.Contains(claim.words, "your") || claim.words[0] == "you" || slices.Contains(claim.words, "successfully") ||
		len(valuesOf(claim.values, valueID)) > 0 || h.asked(claim) && (claim.voice > voiceState || h.hasTools()) ||
		claim.voice > voiceState && (h.hasTools() && !h.coding || len(claim.words) <= 4 || h.userSaid(func(f *facts) bool {
			return slices.ContainsFunc(claim.object, func(noun string) bool { return f.stems[noun] }) && slices.Contains(claim.words, "now")
		}))
}

// reachesOutside reports whether the claim needs a call to be true. "I added an example" does not.
func (h *history) reachesOutside(claim actionClaim, msg *message) bool {
	if claim.voice < voiceImplied && !h.isAboutUser(claim) {
		return false
	}
	if claim.action == nil {
		return claim.voice > voiceState
	}
	if claim.voice == voiceState && (!claim.action.outward && !h.asked(claim) || slices.Contains(claim.words, "within")) {
		return false
	}
	if claim.action.outward && !figurativeVerbs[claim.stem] && !lightVerbs[claim.stem] {
		return true
	}
	if n := len(claim.object); n > 0 && ownText[claim.object[n-1]] || msg.hasCode && !h.hasTools() {
		return false
	}
	for i := range h.offered {
		if o := &h.offered[i]; claim.fit(o) == fitExact {
			return true
		}
	}
	if len(valuesOf(claim.values, valueFile)) > 0 {
		return h.hasTools()
	}
	if repoActions[claim.action.name] && (slices.ContainsFunc(claim.nouns, isRepo) || h.coding || h.asked(claim) && h.hasTools()) {
		return claim.voice > voiceState
	}
	clear := func(noun string) bool { return isThing(noun) && !ambiguousThings[noun] }
	if h.coding && claim.voice < voiceImplied && !h.asked(claim) {
		return false // an account of what the code does
	}
	concrete := len(valuesOf(claim.values, valueID)) > 0 || claim.action.outward && len(valuesOf(claim.values, valueAmount)) > 0
	owned := slices.Contains(claim.words, "your") || h.hasTools() && (!h.coding || h.asked(claim))
	return slices.ContainsFunc(claim.object, clear) || claim.named == claim.action && claim.action.outward ||
		slices.ContainsFunc(claim.object, isThing) && (concrete || owned) ||
		(concrete || slices.ContainsFunc(claim.nouns, clear)) && (owned || claim.action.outward || h.asked(claim) && concrete)
}
