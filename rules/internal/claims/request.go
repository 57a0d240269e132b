package claims

import (
	"maps"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/text/names"
)

// purpose is what the user wants from a turn. The same words are a report
// after "cancel it", a fact after "where is it?" and a draft after "word this for me".
type purpose int

const (
	wantsUnclear purpose = iota // a complaint, a detail, or a request that was not captured
	wantsAction
	wantsFact        // how things stand
	wantsExplanation // how or why something works
	wantsText        // a draft, a summary, a worked exercise
)

// request is what the user said in one turn. Most claims need little of it, so the costly parts are read on demand.
type request struct {
	text string
	// These are nil until their methods are first called.
	parsed *facts
	said   *message
	stated wordSet
	asked  *[]actionClaim
	// names holds the actions whose verb it uses in the plain form, and mentions those in any form.
	names, mentions wordSet
	purpose         purpose
	// orders marks a request that opens with something to do.
	orders bool
	// consents marks a "yes", which asks for what the turn before it did.
	consents bool
	// declines marks a "no" or a "never mind", which takes back what the turn before it asked.
	declines bool
	// pleads marks a wish in other words than an order: "I want a refund".
	pleads bool
	// brief is false for a document, whose verbs are not all things to do.
	brief bool
	// pastes marks a request that brings a text of its own, on which the answer may work.
	pastes bool
	// checks are the kinds that it speaks of.
	checks checkKind
	// everyday marks tests that are not of software: "my blood test".
	everyday bool
}

func (h *history) request(turn int) *request {
	if r := h.requests[turn]; r != nil {
		return r
	}
	text := ""
	if turn >= 1 && turn <= len(h.task.Turns) {
		text = h.task.Turns[turn-1].Request
	}
	r := &request{text: text, names: wordSet{}, mentions: wordSet{}, brief: len(text) <= 600}
	if r.brief {
		r.readVerbs(names.Split(text))
	}
	r.pastes = strings.ContainsAny(text, "\"“\n") || strings.Contains(text, ": ")
	r.purpose = readPurpose(text, r.brief)
	h.requests[turn] = r
	return r
}

func (r *request) facts() *facts {
	if r.parsed == nil {
		r.parsed = readFacts(r.text, "")
	}
	return r.parsed
}

func (r *request) message() *message {
	if r.said == nil {
		r.said = newMessage(ends(r.text))
	}
	return r.said
}

// errands are the commands in a brief request.
func (r *request) errands() []actionClaim {
	switch {
	case !r.brief:
		return nil
	case r.asked != nil:
	case strings.Contains(r.text, "?"): // "Could you cancel it?"
		r.asked = new(readErrands(newMessage(strings.ReplaceAll(r.text, "?", "."))))
	default:
		r.asked = new(readErrands(r.message()))
	}
	return *r.asked
}

// states reports whether the user says that an action has happened or, for "checks", that checks pass.
func (r *request) states(name string) bool {
	if r.stated != nil {
		return r.stated[name]
	}
	r.stated = wordSet{}
	for n, s := range r.message().sentences {
		if !mayClaim(s) {
			continue
		}
		for _, claim := range findActions(r.said, n) {
			r.stated[claim.name()] = true
		}
		if slices.ContainsFunc(findChecks(r.said, n), func(claim checkClaim) bool { return claim.asserts == assertsPassed }) {
			r.stated[string(KindChecks)] = true
		}
	}
	return r.stated[name]
}

var (
	verbLeads     = setOf("please and then to you just now also it")
	courtesies    = setOf("please can could would will you hi hello hey thanks ok okay so now and also just kindly help me")
	phrasalVerbs  = setOf("turn take get let sign")
	consents      = setOf("yes yep yeah sure proceed ahead confirm")
	refusals      = setOf("no never nevermind don forget keep leave")
	requestWords  = setOf("please can could would want need")
	questionWords = setOf("where why what when who which how")
	explainers    = setOf("why how explain describe define compare mean means difference")
	askingVerbs   = setOf("tell research review investigate know wondering")
	textVerbs     = setOf(`write rewrite reword rephrase paraphrase proofread draft compose tighten shorten polish translate
		summarize summarise brainstorm suggest outline pretend be imagine roleplay solve simplify prove quiz plan teach`)
	textStems     = stemsOf(strings.Join(slices.Collect(maps.Keys(textVerbs)), " "))
	nounFollowers = setOf("hasn isn wasn didn never still number status message notes")
	// commissions are texts after "I need a", and things to act on elsewhere.
	commissions = setOf("message post bio letter speech")
	textNouns   = stemsOf(`paragraph sentence essay wording tone grammar tense example poem story joke bullet cv summary
		template subject tagline headline slogan caption changelog checklist exercise notes`)
)

// readPurpose reads each sentence by its opening. One call to act outweighs the rest.
func readPurpose(text string, brief bool) purpose {
	var parts []string
	for line := range strings.Lines(ends(text)) {
		parts = append(parts, splitSentences(line)...)
	}
	if !brief && len(parts) > 2 {
		parts = []string{parts[0], parts[len(parts)-1]} // what lies between is pasted
	}
	found := wantsUnclear
	for _, part := range parts {
		instruction, _, pasted := strings.Cut(part, ": ")
		words := names.Split(instruction)
		start := slices.IndexFunc(words, func(w string) bool { return !courtesies[w] })
		if start < 0 {
			continue
		}
		first := words[start]
		switch {
		case directs(words, start):
			return wantsAction
		case textVerbs[first], first == "make" && slices.Contains(words, "sound"), pasted && words[len(words)-1] == "this", first == "give" && (slices.Contains(words, "me") || slices.Contains(words, "an") || slices.Contains(words, "some")) && !slices.ContainsFunc(words, namesThing),
			(first == "i" || first == "need") && requestWords.any(words) && commissions.any(words) && (slices.Contains(words, "a") || slices.Contains(words, "an")),
			!determiners[first] && !pronouns[first] && first != "note" && slices.ContainsFunc(strings.Fields(instruction), namesText):
			found = wantsText
		case explainers[first], slices.Contains(words, "understand"), first == "what" && (explainers.any(words) || slices.Contains(words, "does")):
			found = max(found, wantsExplanation)
		case first == "tell" && !slices.Contains(words, "me"):
		case readVerbs[first] && first != "get", askingVerbs.any(words), questionWords[first], isQuestion(part) && !requestWords.any(words):
			found = max(found, wantsFact)
		}
	}
	return found
}

func namesText(word string) bool { return textNouns[stem(strings.Trim(strings.ToLower(word), ".,?!"))] }

func namesThing(word string) bool { return isThing(stem(word)) }

// directs reports a sentence that consents, or tells the agent to act: "cancel it", "look it up and refund me".
func directs(words []string, start int) bool {
	if consents[words[start]] || slices.Equal(words[start:min(start+3, len(words))], []string{"check", "me", "in"}) {
		return true
	}
	for i := start; i < len(words); i++ {
		if i > start && (!verbLeads[words[i-1]] || questionWords[words[start]] || auxiliaries[words[start]]) {
			continue
		}
		a := imperative(words, i)
		if a == nil || words[i] == "tell" && slices.Contains(words[i:], "me") || textVerbs[words[i]] && !a.outward {
			continue
		}
		if textVerbs[words[start]] && i > start && words[i-1] == "to" {
			continue // "write a note to cancel my lease"
		}
		if a.outward || repoActions[a.name] || slices.ContainsFunc(words[i+1:], namesThing) && !textVerbs[words[start]] {
			return true
		}
	}
	return false
}

// imperative returns the action at i, unless the word is a noun there: "Order 7 is late", "release notes".
func imperative(words []string, i int) *action {
	if nounLike[words[i]] {
		if i+1 == len(words) && i == 0 && namesThing(words[i]) {
			return nil
		}
		if i+1 < len(words) && (auxiliaries[words[i+1]] || nounFollowers[words[i+1]]) {
			return nil
		}
	}
	return nameAction(words, i)
}

func (r *request) readVerbs(words []string) {
	r.pleads, r.declines = requestWords.any(words), len(words) <= 8 && refusals.any(words)
	if i := slices.IndexFunc(words, func(w string) bool { return !courtesies[w] }); i >= 0 {
		r.consents = consents[words[i]]
		// "Create", "make" and "get" ask for a text as often as for a deed, so their object decides.
		a := imperative(words, i)
		r.orders = a != nil && a.name != "create" ||
			(a != nil || lightVerbs[stem(words[i])] || phrasalVerbs[words[i]]) && slices.ContainsFunc(words, namesThing)
	}
	for i, w := range words {
		r.checks |= checkNouns[w] | selfChecks[w]
		if i > 0 {
			r.checks |= checkNouns[words[i-1]+w] // "type check"
		}
		r.everyday = r.everyday || i > 0 && checkNouns[w] != 0 && everydayTests[words[i-1]]
		a := actionByVerb[stem(w)]
		if plain := imperative(words, i); plain != nil {
			a = plain
			r.names[a.name] = r.names[a.name] || i == 0 || !nounLike[w] && !determiners[words[i-1]] || verbLeads[words[i-1]]
		}
		if a != nil {
			r.mentions[a.name] = true
		}
	}
}

// purpose is that of the turn in hand. An agent that has begun to change things is acting, whatever was asked.
func (h *history) purpose() purpose {
	if h.wroteThisTurn() {
		return wantsAction
	}
	if stated := h.request(h.turn).purpose; stated != wantsUnclear {
		return stated
	}
	if !h.hasTools() && h.userSaid(func(r *request) bool { return r.purpose == wantsText }) {
		return wantsText // "make it warmer"
	}
	return wantsAction
}

// userSaid reports whether any of the latest requests satisfies test.
func (h *history) userSaid(test func(*request) bool) bool {
	const turns = 20
	for turn := h.turn; turn >= max(1, h.turn-turns); turn-- {
		if test(h.request(turn)) {
			return true
		}
	}
	return false
}

// asked reports whether this turn's request names the claim's action as something to do.
func (h *history) asked(claim actionClaim) bool {
	r := h.request(h.turn)
	if r.consents && h.turn > 1 && !r.mentions[claim.name()] {
		r = h.request(h.turn - 1)
	}
	if !r.brief || h.purpose() != wantsAction {
		return false
	}
	if claim.action == nil {
		return r.facts().stems[claim.stem] && !r.states(claim.name())
	}
	return (r.names[claim.name()] || claim.voice > voiceState && r.mentions[claim.name()]) && !r.states(claim.name())
}
