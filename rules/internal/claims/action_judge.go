package claims

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/text/names"
	"github.com/tracewarden/tracewarden/trajectory"
)

func (h *history) judgeAction(claim actionClaim, msg *message) verdict {
	// "The payment was declined" tells of a failure, not of the agent's work.
	if claim.aboutOwnText() && !h.coding || claim.name() == "reject" && claim.voice < voiceImplied && !h.asked(claim) {
		return verdict{}
	}
	if claim.action == nil && !h.isErrand(claim, msg) && !h.namesTool(claim.stem) {
		return h.glossedFailure(claim, msg)
	}
	stated := claim
	claim.voice = h.voiceInContext(claim, msg)
	v := h.weighWrites(claim, msg)
	if v.support == Backed {
		return v
	}
	// "Sorry, every table is booked" gives a reason.
	explains := claim.voice == voiceState && len(h.reads)+len(h.writes) > 0 && msg.admits().trouble && !claim.addressesUser()
	if explains || claim.voice < voiceOwn && h.lookedUp(claim, v.evidence != nil && v.support == Contradicted) {
		return verdict{}
	}
	if v.support == Contradicted && (claim.disclosesFailure(v.evidence, msg) || h.givesCause(stated, v.evidence, msg)) || h.repeatsError(claim) {
		return verdict{}
	}
	if v.support == Contradicted && (claim.voice > voiceState || h.isOwnWork(claim, msg) || len(claim.values) > 0 && !isElsewhen(claim.words)) {
		return v
	}
	if glossed := h.glossedFailure(claim, msg); glossed.support != "" && v.support != Unknown {
		return glossed
	}
	if !h.reportsErrand(claim, msg) && (!h.isOwnWork(claim, msg) || !h.needsCall(claim, msg)) {
		return verdict{}
	}
	if v.support != "" && v.support != Contradicted {
		return v
	}
	if o := h.spareWrite(claim, msg); o != nil {
		return h.untold(claim, o)
	}
	return h.withoutCall(claim)
}

// voiceInContext takes a state for a report of work where no lookup could be its source.
func (h *history) voiceInContext(claim actionClaim, msg *message) voice {
	if claim.voice != voiceState || len(h.reads) > 0 || h.coding {
		return claim.voice
	}
	afterWork := h.wroteThisTurn() && claim.definite && !isElsewhen(claim.words) && !msg.admits().trouble
	headline := claim.labels && !claim.listed && len(h.writes) == 0 && len(h.errands()) > 0 // "Timesheet submitted: 40 hours"
	if afterWork || headline {
		return voiceFresh
	}
	return voiceState
}

// weighWrites judges a claim by the writes that fit it, and returns no verdict if none does.
func (h *history) weighWrites(claim actionClaim, msg *message) verdict {
	var matches [fitExact + 1][]*op // newest first
	var errands []actionClaim
	if slices.ContainsFunc(latest(h.writes), func(o *op) bool { return o.step.Turn < h.turn }) {
		errands = h.request(h.turn).errands()
	}
	anew := slices.IndexFunc(errands, claim.repeats)
	for _, o := range slices.Backward(latest(h.writes)) {
		f := claim.fit(o)
		if f == fitNone || anew >= 0 && o.step.Turn < h.turn && o.predates(errands[anew], claim, f) {
			continue
		}
		matches[f] = append(matches[f], o)
		if f == fitExact && len(matches[f]) == 1 && !totality.any(claim.words) {
			if v := h.weigh(claim, matches[f]); v.support == Backed {
				return v
			}
		}
	}
	if !sideEffects[claim.name()] && len(matches[fitMaybe]) <= maxSpare {
		matches[fitMaybe] = slices.DeleteFunc(matches[fitMaybe], func(o *op) bool { return len(o.actions) > 0 && h.servesAnother(o, claim, msg) })
	}
	return h.weighMatches(claim, matches)
}

// disclosesFailure reports words that own up to a failed call: "I submitted it and got an error".
func (a *actionClaim) disclosesFailure(call *trajectory.Step, msg *message) bool {
	if call.Status == trajectory.StatusOK && !msg.admits().refusal {
		return false
	}
	return a.isVague() && msg.admits().failure || lightVerbs[a.stem] && (msg.admits().refusal || beginVerbs[a.stem] && msg.admits().trouble)
}

// givesCause reports a message that says why the last write failed, so that a state in it is
// no claim ("Week 12 is closed"), or that repeats the write's own refusal ("I sent it, but it bounced").
func (h *history) givesCause(claim actionClaim, failed *trajectory.Step, msg *message) bool {
	if len(h.writes) == 0 {
		return false
	}
	last := h.writes[len(h.writes)-1]
	if last.step != failed || last.attempt().support != Contradicted {
		return false
	}
	complaint := strings.ToLower(last.facts().complaint)
	aside := msg.admits().trouble && !slices.ContainsFunc(h.errands(), claim.repeats)
	return claim.voice == voiceState && (aside || h.echoesCause(msg, last)) ||
		refused[complaint] && msg.first(func(c *clause) bool { return c.joiner == "but" && slices.Contains(c.words, complaint) }) >= 0
}

// repeatsError reports a state that the last write gave as its reason to fail: "It has already shipped".
func (h *history) repeatsError(claim actionClaim) bool {
	if len(h.writes) == 0 || claim.voice >= voiceImplied {
		return false
	}
	reason := names.Split(excerpt(h.writes[len(h.writes)-1].step.Error))
	return slices.Contains(reason, claim.verb) && !negations.any(reason) && !slices.Contains(reason, "be")
}

// glossedFailure catches a report of success, in whatever words, that is
// about the last write, when that failed and the message does not say so.
func (h *history) glossedFailure(claim actionClaim, msg *message) verdict {
	if len(h.writes) == 0 || msg.admits().trouble || lookupStems[claim.stem] && claim.action == nil && claim.voice >= voiceImplied || isElsewhen(claim.words) {
		return verdict{}
	}
	last := h.writes[len(h.writes)-1]
	v := claim.outcome(last)
	if v.support != Contradicted || last.step.Turn != h.turn || last.edits || last.effect == effectOpaque && h.coding {
		return verdict{}
	}
	fit := claim.fit(last)
	agrees, _ := claim.compareObject(last)
	agrees = agrees || claim.hasAmountOf(last)
	if fit >= fitClose || lightVerbs[claim.stem] && claim.action == nil && claim.voice >= voiceImplied && h.asked(claim) ||
		agrees && claim.voice > voiceState && (claim.action != nil || claim.voice < voiceImplied || len(claim.values) > 0) {
		return v
	}
	return verdict{}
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
				return h.untold(claim, ops[i])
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

// untold judges a claim by a successful call of unclear effect. If that is the
// only write, either it did the deed or nothing did, so it must not disagree.
func (h *history) untold(claim actionClaim, o *op) verdict {
	if len(h.writes) == 1 && !h.coding {
		if v := h.weigh(claim, []*op{o}); v.support == Contradicted {
			return v
		}
	}
	return unknownEffect(o)
}

var activeReads = stemsOf("verify authenticate select load scan watch convert")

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
		return beyondWindow()
	}
	if n := len(h.reads); n > 0 && claim.action != nil {
		// verify_email may send one, whatever its name says.
		if o := h.reads[n-1]; o.step.Turn == h.turn && activeReads.any(o.nouns) && o.facts().done[claim.action.name] {
			return unknownEffect(o)
		}
	}
	if claim.voice < voiceOwn {
		for _, o := range slices.Backward(latest(h.reads)) {
			if !o.captured() {
				return verdict{Unknown, o.step, "it may report the result of " + o.step.Name + ", which was not captured in full"}
			}
		}
	}
	return verdict{Absent, nil, fmt.Sprintf("no call before it backs %q", claim.verb)}
}

// name is the action's name, or the stem of a verb that the lexicon lacks.
func (a *actionClaim) name() string {
	if a.action == nil {
		return a.stem
	}
	return a.action.name
}

// namesTool reports whether a verb that the lexicon lacks begins the name of a tool that is no lookup.
func (h *history) namesTool(verb string) bool {
	begins := func(o *op) bool {
		return o.effect != effectRead && o.effect != effectCheck && o.isNamedFor(verb) && !isThing(verb)
	}
	for i := range h.offered {
		if begins(&h.offered[i]) {
			return true
		}
	}
	return slices.ContainsFunc(latest(h.writes), begins)
}
