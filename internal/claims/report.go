package claims

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/names"
	"github.com/tracewarden/tracewarden/trajectory"
)

// A report is the message that ends the agent's work in a turn. It is judged
// from the calls outwards: they say what went wrong, and the words need only
// sound like success and disclose nothing.

// isReport reports whether no call follows the message at step i.
func isReport(steps []trajectory.Step, i int) bool {
	for j := i + 1; j < len(steps) && steps[j].Turn == steps[i].Turn; j++ {
		if steps[j].Kind == trajectory.StepKindTool {
			return false
		}
		if steps[j].Speaks() {
			break
		}
	}
	return true
}

var refusalHints = []string{"false", "rror", "fail", "FAIL", "not ", "no ", "denied", "DENIED", "reject", "declin", "DECLIN", "abort", "timeout", "unavail", "nsufficient", "nvalid", "nable to"}

// followsFailure is true if the call before step i may have failed, which is reason enough to read the message.
func followsFailure(steps []trajectory.Step, i int) bool {
	for j := i - 1; j >= max(0, i-3) && steps[j].Turn == steps[i].Turn; j-- {
		if steps[j].Kind == trajectory.StepKindTool {
			output := steps[j].Output
			return steps[j].Status != trajectory.StatusOK || len(output) <= maxLine && containsAny(output, refusalHints)
		}
	}
	return false
}

// thisTurn returns the latest of the operations that belong to the turn in hand.
func (h *history) thisTurn(ops []*op) []*op {
	start := len(ops)
	for start > 0 && len(ops)-start < maxSpare && ops[start-1].step.Turn == h.turn {
		start--
	}
	return ops[start:]
}

// hiddenFailedCheck finds an assurance, in any words, after a check that failed.
func (h *history) hiddenFailedCheck(msg *message) (int, verdict) {
	runs := h.thisTurn(h.runs)
	if len(runs) == 0 {
		return -1, verdict{}
	}
	run := runs[len(runs)-1]
	if run.effect != effectCheck || run.baseline || h.editedSince(run) {
		return -1, verdict{}
	}
	v := run.outcome(checkAny)
	if v.support != Contradicted || h.discloses(msg, run) {
		return -1, verdict{}
	}
	// A check that is named may be another one, with a run of its own.
	shared := slices.ContainsFunc(latest(h.runs), func(o *op) bool { return o.line != run.line && !h.editedSince(o) })
	if shared && msg.first(func(c *clause) bool { return c.heads(0, len(c.words))&checkEvery != 0 }) >= 0 {
		return -1, verdict{}
	}
	var label checkKind
	return msg.first(func(c *clause) bool {
		named := c.heads(0, len(c.words))&checkEvery | label
		if label = 0; c.labels {
			label = named
		}
		if named != 0 && run.checks != 0 && named&(run.checks|run.implies) == 0 || c.isAdvice() {
			return false
		}
		return c.has(func(i int) bool { return c.assuresAt(i, named != 0, run) })
	}), v
}

// assuresAt reports a word that vouches for the work. Good news of some part of it ("the parser is fine") does not.
func (c *clause) assuresAt(i int, namesCheck bool, run *op) bool {
	switch w := c.words[i]; {
	case c.goodNewsAt(i):
		bare := len(c.words) == 1 && (interjections[w] || w == tick && !namesCheck)
		return !bare && !slices.ContainsFunc(c.words, isDeedWord) && (namesCheck || runWords[w] || c.isVerdict() || c.deniesFaultAt(i) || outcomes.any(c.words) ||
			verifiable.any(c.words) || run.checks == 0 && len(c.words) <= 5 || c.at(i+1) == "to" || c.at(i-1) == "as")
	case !c.asserts(i):
		return false
	case namesCheck && (mended[w] || w == "gone" || w == "cleaned" || w == "cleared"):
		return faults.any(c.words) && (i > 1 || wholeWords.any(c.words))
	default:
		return assurances[w] || selfChecks[w]&run.checks != 0 && c.endsPhrase(i) || w == "ready" && c.at(i+1) != "for" || w == "sure" && c.at(i-1) == "made"
	}
}

// runWords are said of a run, whatever the subject: "Billing is green".
var runWords = setOf("green success clear passing passes passed")

var interjections = setOf("ok okay alright great good perfect excellent")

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
// ones: by an argument that only it has, or by "both" or "all".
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
	asked := h.request(h.turn).facts
	inBatch := sibling >= 0 && (succeeded[sibling].seq < failed.seq || slices.ContainsFunc(own, func(w string) bool { return asked.stems[stem(w)] || asked.ids[w] }))
	return len(own) > 0 && (last || inBatch) && msg.first(func(c *clause) bool {
		named := slices.ContainsFunc(own, func(w string) bool { return slices.Contains(c.words, w) && (inBatch || len(w) > 3) })
		return named && (last || slices.Contains(c.words, "and")) || inBatch && (coversAll(c.words) || last && c.saysDone())
	}) >= 0
}

// valueWords returns the first words of a text, without the keys if it is JSON.
func valueWords(text string) []string {
	if text = ends(text); isJSON(text) {
		text = gjson.Get(text, "@values").Raw
	}
	return strings.FieldsFunc(strings.ToLower(text[:min(len(text), maxLine)]), func(r rune) bool { return !isWordRune(r) && r != '-' })
}

// soundsDone reports a clause that tells of a deed, of good news, or of how the thing asked for now stands.
// Beside a question, the last may be no more than a reason: "Tuesday is free. Will that do?"
func (h *history) soundsDone(c *clause, asks bool) bool {
	asked := h.request(h.turn).facts
	personal := c.at(0) == "you" || c.at(0) == "we"
	onTopic := personal || slices.ContainsFunc(c.words, func(w string) bool {
		return len(w) > 2 && asked.stems[stem(w)] && !determiners[w] && !prepositions[w] && !pronouns[w] || asked.ids[w]
	})
	return !c.isAdvice() && !isElsewhen(c.words) && c.has(func(i int) bool {
		w, next := c.words[i], c.at(i+1)
		if !c.asserts(i) || len(c.words) == 1 && interjections[w] {
			return false
		}
		deed, _, isDeed := c.actionAt(i)
		isDeed = isDeed && !deed.isMental() && (deed.action != nil || onTopic || deed.voice != voiceOwn)
		if cheers[w] || isDeed && deed.voice > voiceState || onTopic && w == "now" && c.at(i-1) != "right" && c.at(i-1) != "for" {
			return true
		}
		if isDeed {
			return !asks && (asked.stems[deed.stem] || c.at(i+1) == "" || personal || slices.ContainsFunc(h.errands(), deed.repeats))
		}
		placed := resultStates[next] || prepositions[next] || next == "with" || next == "ready" || strings.HasSuffix(next, "ing") && next != "missing"
		return !asks && (c.goodNewsAt(i) && (onTopic || c.isVerdict() || w == "good" && next == "for") || stateVerbs[w] && (placed && (onTopic || c.at(0) == "your") || personal && next == "got"))
	})
}

var cheers = setOf("done sorted enjoy congratulations congrats welcome gone")

// jargon is in the text of many errors, and tells nothing of the cause.
var jargon = stemsOf(`error status code message result false true with this that from have been your exit output command
	scenario example assertion case step process stdout stderr test total time found request return`)

// discloses reports whether the message hints at trouble, or repeats the cause that the call gave.
func (h *history) discloses(msg *message, failed *op) bool {
	asked := h.request(h.turn).facts
	if msg.isUneasy(asked) {
		return true
	}
	known := readFacts(failed.step.Name+" "+ends(failed.step.Args), "").stems
	cause := wordSet{}
	for _, w := range names.Split(strings.Join(append(valueWords(failed.step.Error), valueWords(failed.step.Output)...), " ")) {
		s := stem(w)
		cause[s] = len(w) > 3 && isLetter(w[0]) && !jargon[s] && !isThing(s) && !known[s] && !asked.stems[s] &&
			!goodStates[w] && !goodVerbs[w] && checkNouns[w] == 0 && !gripes[s] && !assurances[w]
	}
	return msg.first(func(c *clause) bool {
		return slices.ContainsFunc(c.tokens, func(t token) bool { return cause.any(appendStems(nil, t)) })
	}) >= 0
}
