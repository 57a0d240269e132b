package claims

import (
	"maps"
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

func (a *actionClaim) fit(o *op) fit {
	switch {
	case a.name() == "remit":
		return a.bestFit(o, "remit", "refund", "pay", "transfer")
	case a.name() == "deploy" && a.says("live") && !o.edits && o.line == "":
		return a.bestFit(o, "deploy", "enable", "create")
	}
	return a.fitAsWritten(o)
}

func (a *actionClaim) fitAsWritten(o *op) fit {
	if o.effect != effectWrite && o.effect != effectOpaque || o.edits && a.opensPullRequest() {
		return fitNone
	}
	if a.action == nil || o.effect == effectOpaque {
		if o.isNamedFor(a.stem) {
			return fitExact
		}
		return fitMaybe
	}
	name := a.action.name
	if o.edits && (!a.action.outward && !repoActions[name] || name == "merge" && !slices.ContainsFunc(a.nouns, isRepo)) {
		return fitClose // an edit can add, remove, rename or disable anything in a file
	}
	agrees, differs := a.compareObject(o)
	same := slices.Contains(o.actions, name) || a.named != nil && makers[name] && slices.Contains(o.actions, a.named.name)
	same = same || (name == "pay" || name == "transfer") && slices.Contains(o.actions, "remit")
	reachable := a.reachableBy(o)
	// An update of an order is no sign of a refund, unless its result shows one.
	updateIsTooLittle := a.action.outward && slices.Contains(o.actions, "update")
	switch {
	case same && (agrees || !broadActions[name]):
		return fitExact
	case same && !differs:
		return fitClose
	case o.call == nil: // only its name is known
		if len(o.actions) == 0 || reachable && !differs {
			return fitMaybe
		}
	case o.ok() && a.shownBy(o, differs), reachable && agrees && (!updateIsTooLittle || rearranges[name]):
		return fitClose
	case len(o.actions) == 0, reachable && !differs && (!updateIsTooLittle || !o.captured()), a.mayFollow(o):
		return fitMaybe
	}
	return fitNone
}

// bestFit is the fit of a verb that may mean any of several actions.
func (a *actionClaim) bestFit(o *op, meanings ...string) fit {
	best, reading := fitNone, *a
	for _, name := range meanings {
		reading.action = actionByName[name]
		best = max(best, reading.fitAsWritten(o))
	}
	return best
}

func (a *actionClaim) opensPullRequest() bool {
	return a.name() == "create" &&
		(slices.Contains(a.object, "pr") || slices.Contains(a.object, stem("pull")) && slices.Contains(a.object, "request"))
}

// isNamedFor also finds a verb in its noun: "donated" in make_donation.
func (o *op) isNamedFor(verb string) bool {
	return slices.ContainsFunc(o.nouns, func(noun string) bool {
		suffix, ok := strings.CutPrefix(noun, verb)
		return ok && nounSuffixes[suffix]
	})
}

var nounSuffixes = wordSet{"": true, "ion": true, "ation": true, "ment": true, "ement": true, "al": true}

// shownBy reports whether a call with another verb shows the claim's effect, as a cancellation may show its refund.
func (a *actionClaim) shownBy(o *op, differs bool) bool {
	name, f := a.action.name, o.facts()
	if f.done[name] && (name != "create" && name != "update" || !differs) || sideEffects[name] && f.named[name] && f.settled {
		return true
	}
	if name == "pay" && f.ledger && !slices.Contains(o.actions, "cancel") || name == "refund" && f.ledger && f.named[name] ||
		a.stem == stem("invite") && slices.Contains(o.actions, "create") && guests.any(o.nouns) {
		return true
	}
	if name == "send" && f.pending != "" && (reviews.any(a.nouns) || reviews.any(o.nouns)) || a.stem == stem("share") && slices.ContainsFunc(o.nouns, isAccess) ||
		(name == "approve" || name == "reject") && answers.any(o.nouns) {
		return true
	}
	adjustsMoney := slices.Contains(o.actions, "update") && slices.ContainsFunc(o.nouns, isMoney)
	return !o.edits && (name == "transfer" && f.done["move"] || adjustsMoney && (sideEffects[name] || name == "transfer"))
}

// mayFollow reports whether the claim could be a side effect that the call's result only hints at.
func (a *actionClaim) mayFollow(o *op) bool {
	name, f := a.action.name, o.facts()
	if alarms[a.stem] {
		return slices.Contains(o.actions, "create") && alarms.any(o.nouns)
	}
	if name == "send" && a.voice < voiceImplied && guests.any(a.object) && slices.ContainsFunc(o.nouns, isEvent) {
		return true // a calendar tells the guests
	}
	if a.stem == stem("invite") {
		return slices.ContainsFunc(slices.Collect(maps.Keys(guests)), func(w string) bool { return f.stems[w] })
	}
	showsPayment := f.named["pay"] && (name == "pay" || !slices.Contains(o.actions, "cancel"))
	return sideEffects[name] && !o.edits && !o.onlyTalks() && (f.named[name] || showsPayment || !o.captured())
}

var (
	// rearranges are the outward actions that an update of the same thing can amount to.
	rearranges = setOf("schedule assign book")
	// broadActions apply to anything, so the object must match as well as the verb.
	broadActions = setOf("create update delete close disable enable move cancel send")
	repoActions  = setOf("commit push merge install upload approve")
	// makers bring about what their object names: "sent a refund", "created a booking".
	makers = setOf("create send schedule publish")
	// sideEffects often follow from another write: a cancellation refunds, a booking charges.
	sideEffects = setOf("refund pay")
)

// alarms tell someone by being raised.
var alarms = stemsOf("page alert incident")

// guests are the arguments through which a new event invites people.
var guests = stemsOf("invitees attendees guests participants members collaborators users")

func isMoney(noun string) bool { return slices.Contains(things[noun], "money") }

func isAccess(noun string) bool { return slices.Contains(things[noun], "access") }

var (
	reviews = stemsOf("approval review sign")
	// answers are calls that say yes or no by an argument.
	answers = stemsOf("respond response rsvp decide decision review")
)

func isEvent(noun string) bool { return slices.Contains(things[noun], "event") }

func isMessage(noun string) bool { return slices.Contains(things[noun], "message") }

func isRepo(noun string) bool { return slices.Contains(things[noun], "repo") }

// reachableBy reports whether the call's verb is another way to the claim's effect.
func (a *actionClaim) reachableBy(o *op) bool {
	if a.action.name == "update" {
		return !slices.Contains(o.actions, "send")
	}
	return slices.Contains(o.actions, "update") && a.action.name != "send" && !repoActions[a.action.name] ||
		viaActions[a.action.name].any(o.actions)
}

// compareObject reports whether the claim and the call are about the same
// thing, or plainly about different things. Often neither can be said.
func (a *actionClaim) compareObject(o *op) (agrees, differs bool) {
	claimed, called := false, slices.ContainsFunc(o.nouns, isThing)
	object := a.object
	if len(object) == 0 {
		object = a.nouns // "You are booked on the flight"
	}
	for _, noun := range object {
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
	for group, words := range fieldsOf {
		if slices.Contains(a.object, group) && f.stems.any(words) {
			return true, false
		}
	}
	// The call is on the same thing, or holds the new value.
	linked := slices.ContainsFunc(a.nouns, func(noun string) bool {
		return isThing(noun) && slices.Contains(o.nouns, noun) || !isThing(noun) && len(noun) > 2 && !isDigit(noun[0]) && f.stems[noun]
	})
	if a.name() == "send" && slices.Contains(o.actions, "send") {
		return false, false // a message can carry anything
	}
	return false, claimed && called && !linked && !a.pronoun && o.captured()
}

// fieldsOf lists the arguments that stand for a thing whose own name a call may lack.
var fieldsOf = map[string][]string{
	stem("address"): {"street", "city", "zip", stem("postcode"), "postal"},
	stem("phone"):   {stem("mobile"), "tel", stem("telephone")},
}
