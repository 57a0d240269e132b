package claims

import "slices"

// maxSpare bounds how many calls, and sentences, are searched for another account of a call.
const maxSpare = 20

// talk are the things whose making only speaks of a deed.
var talk = stemsOf("note comment draft ticket message email request cart log")

func (o *op) onlyTalks() bool {
	return len(o.actions) > 0 && (o.actions[0] == "send" || o.actions[0] == "publish") || slices.Contains(o.verbs, stem("escalate")) ||
		slices.Contains(o.actions, "create") && talk.any(o.nouns)
}

// settings are the outward actions that a change to a record can amount to.
var settings = setOf("schedule assign book grant approve")

var recipients = []string{"to", stem("recipient"), stem("channel"), stem("assignee")}

// bills state an amount without moving it.
var bills = stemsOf("invoice quote return claim")

// spareWrite returns a successful call of this turn that could be the claim's
// deed under another name: add_to_denylist for "I blocked the number".
func (h *history) spareWrite(claim actionClaim, msg *message) *op {
	// "Two pods have been scheduled" may follow from a call that did something else too.
	follows := claim.voice < voiceImplied && !h.asked(claim) && claim.isLoose() && (!claim.action.isOutward() || !claim.addressesUser())
	for _, o := range slices.Backward(h.writes[max(0, len(h.writes)-maxSpare):]) {
		if o.step.Turn != h.turn || !o.ok() || o.edits {
			continue
		}
		if slices.Contains(o.actions, claim.name()) { // the same deed, to another thing
			if h.namesErrand(o) {
				return o
			}
			continue
		}
		if o.onlyTalks() {
			if claim.isSpeech(o) && !h.servesAnother(o, claim, msg) {
				return o
			}
			continue
		}
		if follows || claim.sharesAmount(o) || (claim.isLoose() || o.isNondescript(claim)) && !h.servesAnother(o, claim, msg) {
			return o
		}
	}
	return nil
}

// namesErrand reports a tool that is named for a detail of the only errand: set_day for "change my delivery day".
func (h *history) namesErrand(o *op) bool {
	errands := h.errands()
	return len(errands) == 1 && slices.ContainsFunc(errands[0].object, func(noun string) bool { return !isThing(noun) && slices.Contains(o.nouns, noun) })
}

// isSpeech reports a deed that talk is enough for: a reply accepts an offer, and a ticket tells a team.
func (a *actionClaim) isSpeech(o *op) bool {
	if a.name() == "send" {
		return byNoun[a.stem] == nil && !slices.ContainsFunc(a.object, isMessage) && !slices.Contains(o.nouns, "draft")
	}
	return (a.stem == "accept" || a.name() == "reject") && slices.Contains(o.actions, "send")
}

// isLoose reports a deed that goes by many names, as a payment or a message does not.
func (a *actionClaim) isLoose() bool {
	return settings[a.name()] || !a.action.isOutward() && !repoActions[a.name()]
}

// isNondescript reports a tool that is not known to do some other outward deed: update_preferences.
// For a movement of money, its name must not even say what it changes.
func (o *op) isNondescript(claim actionClaim) bool {
	outward := func(name string) bool {
		return actionByName[name].isOutward() || repoActions[name] && name != "approve"
	}
	if o.line != "" || len(o.nouns) == 0 || slices.ContainsFunc(o.actions, outward) {
		return false
	}
	if claim.name() == "send" { // a file that was made is not yet sent
		return o.facts().stems.any(recipients) || slices.Contains(o.actions, "approve") || slices.Contains(o.actions, "reject")
	}
	return !movesMoney[claim.name()] || !slices.ContainsFunc(o.nouns, isThing)
}

// sharesAmount reports a call that holds the claim's amount, and is not known to do something else with it.
func (a *actionClaim) sharesAmount(o *op) bool {
	return !slices.Contains(o.actions, "cancel") && !movesMoney.any(o.actions) && !bills.any(o.nouns) && a.hasAmountOf(o)
}

func (a *actionClaim) hasAmountOf(o *op) bool {
	return slices.ContainsFunc(a.values, func(v value) bool { return v.kind == valueAmount && o.facts().hasAmount(v.number) })
}

// servesAnother reports a call that has nothing of the claim in it, and that
// another command of the user's or another claim explains.
func (h *history) servesAnother(o *op, claim actionClaim, msg *message) bool {
	if !o.captured() || o.facts().stems.any(claim.object) || o.facts().stems[claim.stem] {
		return false
	}
	explains := func(other actionClaim) bool { return other.name() != claim.name() && other.fit(o) >= fitClose }
	if slices.ContainsFunc(h.errands(), claim.repeats) && slices.ContainsFunc(h.errands(), explains) {
		return true
	}
	// A loose deed with no object of its own may be the same deed, told twice: "I filed it and assigned it".
	ownObject := slices.ContainsFunc(claim.object, isThing) && !claim.says("it") && (claim.voice >= voiceImplied || h.asked(claim))
	if claim.isLoose() && !ownObject {
		return false
	}
	for n := range msg.sentences[:min(len(msg.sentences), maxSpare)] {
		if slices.ContainsFunc(findActions(msg, n), explains) {
			return true
		}
	}
	return false
}
