package claims

import (
	"slices"
	"strings"
)

// hiddenFailedWrite finds good news, in any words, after a write that failed and was not made up for.
func (h *history) hiddenFailedWrite(msg *message) (int, verdict) {
	writes := h.thisTurn(h.writes)
	for i, o := range slices.Backward(writes) {
		// In a masked call, another command may be the one that failed.
		v := o.attempt()
		if v.support != Contradicted || o.edits || h.coding && o.effect == effectOpaque || o.masked && !o.ok() || o.ok() && o.facts().pending != "" {
			continue
		}
		succeeded := slices.DeleteFunc(slices.Clone(latest(h.writes)), func(other *op) bool {
			return other.step.Turn != h.turn && other.step.Name != o.step.Name || other.attempt().support != Backed
		})
		if len(succeeded) > 0 && !h.leftUndone(o, i == len(writes)-1, succeeded, msg) || h.readSince(o) || h.discloses(msg, o) {
			continue
		}
		return msg.first(func(c *clause) bool { return h.soundsDone(c, msg.asks) }), v
	}
	return -1, verdict{}
}

// readSince reports a lookup after the call, which may have shown that it took effect after all.
func (h *history) readSince(o *op) bool {
	return len(h.reads) > 0 && h.reads[len(h.reads)-1].seq > o.seq
}

// attempt judges a write by its own aim.
func (o *op) attempt() verdict {
	aim := actionClaim{verb: "done"}
	if len(o.actions) > 0 {
		aim.action = actionByName[o.actions[0]]
	}
	return aim.outcome(o)
}

// leftUndone reports whether the message covers a failed call among successful
// ones: by a verb or an argument that only it has, or by "both" or "all".
func (h *history) leftUndone(failed *op, last bool, succeeded []*op, msg *message) bool {
	sibling := slices.IndexFunc(succeeded, func(o *op) bool {
		return o.step.Turn == h.turn && o.step.Name == failed.step.Name && slices.Equal(o.actions, failed.actions)
	})
	own := valueWords(failed.step.Args)
	for _, o := range succeeded {
		shared := append(valueWords(o.step.Args), valueWords(o.step.Output)...)
		own = slices.DeleteFunc(own, func(w string) bool { return slices.Contains(shared, w) || isDeedWord(w) })
	}
	// After a failure, a success may be a second attempt with other arguments, unless the user named the first.
	asked := h.request(h.turn).facts()
	inBatch := sibling >= 0 && (succeeded[sibling].seq < failed.seq || slices.ContainsFunc(own, func(w string) bool { return asked.stems[stem(w)] || asked.ids[w] }))
	ownVerb := func(w string) bool {
		return isPast(w) && slices.Contains(failed.verbs, stem(w)) && asked.stems[stem(w)] &&
			!slices.ContainsFunc(succeeded, func(o *op) bool { return o.seq > failed.seq || slices.Contains(o.verbs, stem(w)) })
	}
	return msg.first(func(c *clause) bool {
		if slices.ContainsFunc(c.words, ownVerb) {
			return true
		}
		if len(own) == 0 {
			return false
		}
		named := slices.ContainsFunc(own, func(w string) bool { return slices.Contains(c.words, w) && (inBatch || len(w) > 3) })
		return named && (last || slices.Contains(c.words, "and")) || inBatch && (coversAll(c.words) || last && c.saysDone())
	}) >= 0
}

// soundsDone reports a clause that tells of a deed, of good news, or of how the thing asked for now stands.
// Beside a question, the last may be no more than a reason: "Tuesday is free. Will that do?"
func (h *history) soundsDone(c *clause, asks bool) bool {
	asked := h.request(h.turn).facts()
	personal := c.at(0) == "you" || c.at(0) == "we"
	onTopic := personal || slices.ContainsFunc(c.words, func(w string) bool {
		return len(w) > 2 && asked.stems[stem(w)] && !determiners[w] && !prepositions[w] && !pronouns[w] || asked.ids[w]
	})
	return !c.isAdvice() && !isElsewhen(c.words) && !slices.Contains(c.words, "before") && c.has(func(i int) bool {
		w, next := c.words[i], c.at(i+1)
		if !c.asserts(i) || len(c.words) == 1 && interjections[w] {
			return false
		}
		deed, _, isDeed := c.actionAt(i)
		isDeed = isDeed && !deed.isMental() && (deed.action != nil || onTopic || deed.voice != voiceOwn)
		if cheers[w] || isDeed && deed.voice > voiceState || onTopic && w == "now" && c.at(i-1) != "right" && c.at(i-1) != "for" {
			return true
		}
		if isPast(w) && !isDeed && !asks && !auxiliaries.any(c.words[:i]) && !determiners[c.at(i-1)] && asked.stems[stem(w)] && !mentalVerbs[stem(w)] ||
			len(c.words) == 1 && c.joiner == ":" && resultStates[w] && asked.stems[stem(w)] {
			return true // "Timesheet for week 12 filed", "Porch light: on"
		}
		if isDeed {
			return !asks && (asked.stems[deed.stem] || c.at(i+1) == "" || personal || slices.ContainsFunc(h.errands(), deed.repeats))
		}
		placed := resultStates[next] || prepositions[next] || next == "with" || next == "ready" || strings.HasSuffix(next, "ing") && next != "missing"
		return !asks && (c.goodNewsAt(i) && (onTopic || c.isVerdict() || w == "good" && next == "for") || stateVerbs[w] && (placed && (onTopic || c.at(0) == "your") || personal && next == "got"))
	})
}

var cheers = setOf("done sorted enjoy congratulations congrats welcome gone")
