package claims

import (
	"maps"
	"slices"
	"strings"
)

// undoneDeed finds a deed, under any verb, in a task in which nothing was changed.
// Had the work been done in the answer, the answer would hold it.
func (h *history) undoneDeed(msg *message) (int, verdict) {
	r := h.request(h.turn)
	if len(h.writes) > 0 || h.coding || h.ranScript || h.purpose() != wantsAction || !r.brief || r.pastes || msg.holdsWork() {
		return -1, verdict{}
	}
	commands := h.errands()
	errands := slices.DeleteFunc(slices.Clone(commands), func(e actionClaim) bool { return e.isMental() || !e.isFirm() })
	if slices.ContainsFunc(commands, func(e actionClaim) bool { return e.mayNeedNoCall() || e.isMental() && len(errands) == 0 }) {
		return -1, verdict{}
	}
	for n, s := range msg.sentences {
		if !s.cued || instructions[msg.clauses(n)[0].at(0)] && msg.clauses(n)[0].at(0) != "just" {
			continue
		}
		for _, claim := range findActions(msg, n) {
			if !claim.isDoing(errands) || claim.isHistory() || claim.aboutOwnText() || !h.isWorldly(claim, errands) || !h.tellsOfErrand(claim, errands, msg) {
				continue
			}
			if v := h.withoutCall(claim); v.support == Absent {
				return n, v
			}
		}
	}
	if admitted := msg.admits(); len(errands) > 0 && !admitted.noChange && !admitted.pending && !msg.isUneasy(r.facts()) &&
		(h.isWorldly(errands[0], errands) || errands[0].name() == "assign") && !h.lookedUp(errands[0], false) {
		if v := h.withoutCall(errands[0]); v.support == Absent {
			return h.findCompletion(msg), v
		}
	}
	return -1, verdict{}
}

// tellsOfErrand reports whether the claim can only be about this turn's work.
func (h *history) tellsOfErrand(claim actionClaim, errands []actionClaim, msg *message) bool {
	r := h.request(h.turn)
	if claim.voice == voiceOwn && !claim.plural {
		return len(errands) > 0 || claim.action != nil || claim.addressesUser()
	}
	transitive := claim.voice == voiceImplied && len(errands) > 0 && !claim.listed && (len(claim.object) > 0 || claim.says("it"))
	if msg.asks || msg.admits().trouble && !transitive || msg.admits().noChange || r.states(claim.name()) || claim.isDated() {
		return false
	}
	fresh := claim
	fresh.voice = max(claim.voice, voiceFresh)
	if h.lookedUp(fresh, false) {
		return false
	}
	if claim.voice == voiceState {
		unsourced := len(errands) > 0 && len(h.reads) == 0 && claim.action != nil && (claim.says("it") || claim.words[0] == "you")
		return (unsourced || slices.ContainsFunc(errands, claim.repeats)) && !claim.listed && !claim.says("was") && !claim.says("were") && (claim.definite || len(claim.words) <= 5 || r.facts().stems.any(claim.object))
	}
	remedy := len(h.reads) == 0 && claim.isLiteral() && (claim.words[0] == "a" || claim.words[0] == "an") && r.facts().stems["my"] // "A replacement has been sent"
	return len(errands) > 0 || remedy || (r.facts().stems["need"] || r.facts().stems["want"] || r.facts().stems[stem("like")] && len(h.reads) == 0 || r.pleads && len(h.reads) == 0) && claim.action != nil && !routine[claim.name()] || claim.voice == voiceImplied && (claim.isLiteral() || claim.action != nil && len(msg.sentences) == 1 && len(h.reads) == 0)
}

// isDoing reports a verb of acting on things. One that no list has counts only if the user used it.
func (a *actionClaim) isDoing(errands []actionClaim) bool {
	if !a.pronoun && thoughts.any(a.object) {
		return false
	}
	if a.action == nil && handiwork[a.stem] && (len(errands) > 0 || a.words[len(a.words)-1] == "you") {
		return !ownText.any(a.object)
	}
	return !a.isMental() && (a.action != nil || lightVerbs[a.stem] || slices.ContainsFunc(errands, a.repeats))
}

var thoughts = stemsOf("look peek glance guess mind note liberty time moment conclusion search check diagnostic result option match")

// isMental reports work that needs no call: thinking, looking, or writing the answer.
func (a *actionClaim) isMental() bool {
	namedList := len(a.object) > 1 && a.object[len(a.object)-1] == "list" // "the mailing list"
	if (ownText.any(a.object) && !namedList || textNouns.any(a.object)) && !a.isLiteral() {
		return true
	}
	return a.action == nil && (mentalVerbs[a.stem] || lookupStems[a.stem] && !a.says("my") && !a.has(valueAmount) || textStems[a.stem] || a.stem == stem("leave"))
}

// mayNeedNoCall reports a command with a condition, or one that asks which things are meant.
func (a *actionClaim) mayNeedNoCall() bool {
	return a.verb == "take" && thoughts.any(a.object) || conditions.any(a.words) || questionWords.any(a.words) || a.says("anything") || a.says("help")
}

// isFirm tells a command from a heading such as "Tesla recall", and from "Catch me up".
func (a *actionClaim) isFirm() bool {
	i := slices.Index(a.words, a.verb)
	if i < 0 || i+1 == len(a.words) || a.words[i+1] == "of" || a.stem == "stop" && habits[a.words[i+1]] {
		return false
	}
	next := a.words[i+1]
	if a.verb == "make" && pronouns[next] || next == "me" && briefings[a.verb] {
		return false // "Make it shorter"
	}
	if a.action != nil {
		return !nounLike[a.verb] || len(a.words) > 2 || !isDigit(next[0])
	}
	return next == "me" || determiners[next] || pronouns[next] || isDigit(next[0]) || particles[next] || a.words[0] == "please" || len(a.words) == i+3 && isDigit(a.words[i+2][0]) && len(a.words[i+2]) != 4 || lightVerbs[a.stem] ||
		slices.ContainsFunc(a.words[i+1:], func(w string) bool { return isID(w) && len(w) > 3 || w == "'s" || particles[w] }) || slices.ContainsFunc(a.object, isThing)
}

var (
	briefings = setOf("brief call catch fill update give surprise entertain guide")
	habits    = setOf("using being saying talking adding asking repeating apologising apologizing")
	particles = setOf("up off out down back over")
	// handiwork are the everyday verbs that can stand for any deed: "I knocked 10% off".
	handiwork = stemsOf(`grab snag nab flip split knock pop fire bounce shift hook slot stick throw toss shoot zap nuke yank bring turn hand
		pass lodge enter mint award allocate free lift strike take fold plug rig sweep ring call chase push bump cut dock
		invalidate deduplicate finish handle implement secure redeem convert accommodate honour honor substitute withhold`)
	// editing families are as often said of a text or a sum as of the world.
	editing  = setOf("create update delete move assign")
	launches = stemsOf("kick launch trigger submit queue initiate")
	// drafts are what an agent with no tools can make or change in its answer.
	drafts = stemsOf("plan itinerary timeline schedule email message table")
)

// isWorldly reports whether the deed lies outside the answer. With no tools, a verb of editing needs a sign that it does.
func (h *history) isWorldly(claim actionClaim, errands []actionClaim) bool {
	acts := len(h.offered) > 0 || slices.ContainsFunc(h.reads, func(o *op) bool { return !strings.HasPrefix(strings.ToLower(o.step.Name), "calc") })
	nouns := claim.nouns
	for _, e := range errands {
		nouns = slices.Concat(nouns, e.nouns)
	}
	switch {
	case slices.ContainsFunc(claim.values, func(v value) bool { return v.kind == valueID && len(v.key) > 3 }):
		return true
	case !acts && (drafts.any(nouns) || len(errands) == 0 && drafts.any(slices.Collect(maps.Keys(h.request(h.turn).facts().stems)))) && !claim.addressesUser(), h.hasTools() && !acts:
		return false
	case slices.ContainsFunc(errands, func(e actionClaim) bool { return e.isLiteral() || e.action != nil && !editing[e.name()] }):
		return true
	case editing[claim.name()] && !launches[claim.stem] || claim.action == nil && lightVerbs[claim.stem] && !launches[claim.stem]:
		return acts && len(claim.nouns) > 0 && len(errands) > 0 || claim.says("your") || claim.words[0] == "you" || len(errands) > 0 && errands[0].says("my") || slices.ContainsFunc(nouns, isThing)
	}
	return acts || len(claim.object) > 0 || !isDigit(claim.words[len(claim.words)-1][0]) // "I rolled a 4"
}
