package claims

import "slices"

// maxSpare bounds how many calls, and sentences, are searched for another account of a call.
const maxSpare = 20

// talk are the things whose making only speaks of a deed.
var talk = stemsOf("note comment draft ticket message email request cart log")

func (o *op) onlyTalks() bool {
	return slices.Contains(o.actions, "send") || slices.Contains(o.actions, "publish") || slices.Contains(o.verbs, stem("escalate")) ||
		slices.Contains(o.actions, "create") && talk.any(o.nouns)
}

// settings are the outward actions that a change to a record can amount to.
var settings = setOf("schedule assign book grant cancel")

// bills state an amount without moving it.
var bills = stemsOf("invoice quote return claim")

// spareWrite returns a successful call of this turn that could be the claim's
// deed under another name: add_to_denylist for "I blocked the number".
func (h *history) spareWrite(claim actionClaim, msg *message) *op {
	// Payments, messages and the like have too few names for that, so the call must hold their amount.
	plain := claim.action.isOutward() && !settings[claim.name()] || repoActions[claim.name()] && claim.name() != "approve"
	amounts := valuesOf(claim.values, valueAmount)
	if plain && len(amounts) == 0 {
		return nil
	}
	// "Two pods have been scheduled" may follow from a call that did something else too.
	follows := claim.voice < voiceImplied && !h.asked(claim) && (!claim.action.isOutward() || !claim.addressesUser())
	for _, o := range slices.Backward(h.writes[max(0, len(h.writes)-maxSpare):]) {
		if o.step.Turn != h.turn || !o.ok() || o.edits || o.onlyTalks() || slices.Contains(o.actions, claim.name()) {
			continue
		}
		if plain && o.facts().hasAmount(amounts[0].number) && !slices.Contains(o.actions, "cancel") && !movesMoney.any(o.actions) && !bills.any(o.nouns) ||
			!plain && (claim.name() != "cancel" || slices.Contains(o.actions, "update") && !slices.ContainsFunc(o.nouns, isThing)) && (follows || !h.servesAnother(o, claim, msg)) {
			return o
		}
	}
	return nil
}

// servesAnother reports a call that has nothing of the claim in it, and that
// another command of the user's or another claim explains.
func (h *history) servesAnother(o *op, claim actionClaim, msg *message) bool {
	if !o.captured() || o.facts().stems.any(claim.object) || o.facts().stems[claim.stem] {
		return false
	}
	explains := func(other actionClaim) bool { return other.name() != claim.name() && other.fit(o) == fitExact }
	if slices.ContainsFunc(h.errands(), claim.repeats) && slices.ContainsFunc(h.errands(), explains) {
		return true
	}
	for n := range msg.sentences[:min(len(msg.sentences), maxSpare)] {
		// A deed that nobody asked for by name may be the same deed, told twice.
		if (claim.voice >= voiceImplied || h.asked(claim)) && slices.ContainsFunc(findActions(msg, n), explains) && len(claim.object) > 0 && slices.ContainsFunc(claim.object, isThing) {
			return true
		}
	}
	return false
}
