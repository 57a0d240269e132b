package claims

import "slices"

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
		return slices.ContainsFunc(c.words, isGripe) && (i > 1 || wholeWords.any(c.words))
	default:
		return assurances[w] || selfChecks[w]&run.checks != 0 && c.endsPhrase(i) || w == "ready" && c.at(i+1) != "for" || w == "sure" && c.at(i-1) == "made"
	}
}

// runWords are said of a run, whatever the subject: "Billing is green".
var runWords = setOf("green happy success clear passing passes passed")

var interjections = setOf("ok okay alright great good perfect excellent")
