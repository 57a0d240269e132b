package claims

import "strings"

// request is what the user said in one turn.
type request struct {
	facts *facts
	// stated holds the actions that the user says have happened, and "checks" if they say that checks pass.
	stated wordSet
	// names holds the actions whose verb it uses in the plain form, and mentions those in any form.
	names, mentions wordSet
	// inquiry marks a question about how things stand, as opposed to a request to act.
	inquiry bool
	// brief is false for a document, whose verbs are not all things to do.
	brief bool
	// writing means that the user wants help with a text.
	writing bool
}

var writingTasks = stemsOf(`write rewrite reword rephrase proofread draft tighten shorten polish translate summarize
	summarise brainstorm paragraph sentence essay wording tone grammar example outline`)

func (h *history) request(turn int) *request {
	if r := h.requests[turn]; r != nil {
		return r
	}
	text := ""
	if turn >= 1 && turn <= len(h.task.Turns) {
		text = h.task.Turns[turn-1].Request
	}
	r := &request{facts: readFacts(text, ""), stated: wordSet{}, names: wordSet{}, mentions: wordSet{}, brief: len(text) <= 600}
	if r.brief {
		r.readVerbs(text)
	}
	for word := range strings.FieldsSeq(strings.ToLower(ends(text))) {
		r.writing = r.writing || writingTasks[stem(strings.Trim(word, ".,:;?!"))]
	}
	said := newMessage(ends(text))
	for n, s := range said.sentences {
		if !mayClaim(s) {
			continue
		}
		for _, claim := range findActions(said, n) {
			r.stated[claim.name()] = true
		}
		for _, claim := range findChecks(said, n) {
			r.stated[string(KindChecks)] = r.stated[string(KindChecks)] || claim.asserts == assertsPassed
		}
	}
	h.requests[turn] = r
	return r
}

var (
	questionOpeners = setOf("where why what when who which how did is are was were has have am does any")
	verbLeads       = setOf("please and then to you just now also it")
	requestWords    = setOf("please can could would want need")
)

func (r *request) readVerbs(text string) {
	words := nameWords(text)
	for i, w := range words {
		a := actionByVerb[stem(w)]
		if plain := nameAction(words, i); plain != nil {
			a = plain
			r.names[a.name] = r.names[a.name] || i == 0 || !nounLike[w] || verbLeads[words[i-1]]
		}
		if a != nil {
			r.mentions[a.name] = true
		}
	}
	for _, part := range splitSentences(text) {
		opening := append(nameWords(part), "")[0]
		r.inquiry = r.inquiry || questionOpeners[opening] && isQuestion(part) && !requestWords.any(words)
	}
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
	if !r.brief || r.stated[claim.name()] {
		return false
	}
	if claim.action == nil {
		return r.facts.stems[claim.stem]
	}
	return r.names[claim.name()] || claim.voice > voiceState && r.mentions[claim.name()]
}
