package claims

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tracewarden/tracewarden/internal/text/names"
)

// weigh judges a claim by the calls that match it, newest first.
func (h *history) weigh(claim actionClaim, ops []*op) verdict {
	var v verdict
	for _, stated := range valuesOf(claim.values, valueID, valueFile) {
		if v = h.weighID(claim, stated, ops); v.support != Backed && v.support != "" {
			return v
		}
	}
	succeeded := slices.DeleteFunc(slices.Clone(ops), func(o *op) bool { return claim.outcome(o).support != Backed })
	if len(succeeded) == 0 {
		return claim.outcome(ops[0])
	}
	if v.support == "" {
		if v = claim.outcome(succeeded[0]); succeeded[0] != ops[0] &&
			(claim.prefers(ops[0], succeeded[0]) || h.supersedes(claim, ops[0], succeeded[0])) {
			return claim.outcome(ops[0])
		}
	}
	if coversAll(claim.words) && len(claim.values) == 0 {
		if o := claim.unrepaired(ops); o != nil {
			return claim.outcome(o)
		}
	}
	if succeeded[0].edits {
		return v
	}
	if disagreement := claim.weighMeasures(succeeded); disagreement.support != "" {
		return disagreement
	}
	for _, kind := range []valueKind{valueAmount, valueCount} {
		if disagreement := weighNumbers(valuesOf(claim.values, kind), succeeded); disagreement.support != "" {
			return disagreement
		}
	}
	return v
}

var (
	totality   = setOf("both all everyone every each")
	commitLine = regexp.MustCompile(`\[[^\]\n]+ [0-9a-f]{7,}\]`)
)

// coversAll finds "both" or "all", but not that of "You're all booked" or "All set".
func coversAll(words []string) bool {
	i := slices.IndexFunc(words, func(w string) bool { return totality[w] })
	return i >= 0 && (words[i] != "all" || (i != 2 || words[0] != "you") && (i+1 == len(words) || !doneWords[words[i+1]]))
}

// supersedes reports whether a success is an earlier turn's, and the claim tells
// of this turn's call. A call that failed as "already" done leaves the success standing.
func (h *history) supersedes(claim actionClaim, failed, succeeded *op) bool {
	return failed.step.Turn == h.turn && succeeded.step.Turn < h.turn && len(claim.values) == 0 &&
		!isElsewhen(claim.words) && !slices.Contains(names.Split(excerpt(failed.step.Error)), "already")
}

// prefers reports whether the claim is about a failed call rather than an earlier one that succeeded.
func (a *actionClaim) prefers(failed, succeeded *op) bool {
	mentions := func(o *op) (n int) {
		for _, noun := range a.nouns {
			if o.facts().stems[noun] {
				n++
			}
		}
		return n
	}
	return !failed.edits && failed.step.Args != succeeded.step.Args &&
		(mentions(failed) > mentions(succeeded) || failed.step.Turn > succeeded.step.Turn && mentions(failed) == mentions(succeeded))
}

// unrepaired returns a failed call of this turn after which too few succeeded for "all" to hold.
func (a *actionClaim) unrepaired(ops []*op) *op {
	if newest := ops[0]; !newest.edits && a.outcome(newest).support == Contradicted {
		return newest
	}
	for i, o := range ops {
		if o.edits || o.step.Turn != ops[0].step.Turn || a.outcome(o).support != Contradicted {
			continue
		}
		// A later call on the same id is a retry. With no id, we cannot tell.
		for _, id := range readFacts(o.step.Args, "").shapes {
			if !slices.ContainsFunc(ops[:i], func(later *op) bool { return later.facts().hasID(id) }) && isID(id) {
				return o
			}
		}
	}
	return nil
}

// outcome judges the claim by one call's result, whatever the values.
func (a *actionClaim) outcome(o *op) verdict {
	step := o.step
	if a.name() == "commit" && o.masked && commitLine.MatchString(ends(step.Output)) {
		return verdict{Backed, step, step.Name + " printed the new commit"}
	}
	if !o.ok() {
		if o.masked && step.Ran() && o.edits {
			return verdict{Unknown, step, "a later command in the same call may be the one that failed"}
		}
		return unsuccessful(step)
	}
	if o.edits {
		return verdict{Backed, step, step.Name + " succeeded"}
	}
	f := o.facts()
	switch {
	case f.refusal != "" && !a.expects(f.complaint, step.Args):
		return verdict{Contradicted, step, step.Name + " returned " + excerpt(f.refusal)}
	case f.idle != "":
		return verdict{Contradicted, step, step.Name + " changed nothing: " + f.idle}
	case a.action != nil && f.named["not "+a.action.name] && !f.done[a.action.name]:
		return verdict{Contradicted, step, step.Name + " reports that nothing was " + a.verb}
	case strings.HasSuffix(strings.ToLower(f.pending), " is pending") && (a.delayed || a.stem == stem("issue")):
		// Money that was sent is pending until the bank settles it.
	case f.pending != "" && !beginVerbs[a.stem] && !unfinished.any(a.words) && !a.hedged && !a.setsStatus(f):
		return verdict{Contradicted, step, step.Name + " has not taken effect: " + f.pending}
	}
	return verdict{Backed, step, step.Name + " succeeded"}
}

// expects reports a bad word that is the call's own subject or aim: "blocked" from block_card.
func (a *actionClaim) expects(complaint, args string) bool {
	complaint = strings.ToLower(complaint)
	return strings.Contains(strings.ToLower(ends(args)), complaint) || slices.Contains(a.words, complaint) || a.name() == "reject" ||
		a.action != nil && actionByVerb[stem(complaint)] == a.action
}

// setsStatus reports a claim for which "pending" is the new thing's normal state, as for an order.
func (a *actionClaim) setsStatus(f *facts) bool {
	return a.action != nil && (a.action.name == "create" || a.action.name == "update" || a.action.name == "order" || a.action.name == "assign") &&
		!f.stems[stem("approval")] && !strings.Contains(f.pending, "require")
}

// weighID judges one stated id or file. It returns no verdict if the calls have nothing to compare it with.
func (h *history) weighID(claim actionClaim, stated value, ops []*op) verdict {
	var v verdict
	for _, o := range ops {
		if o.facts().hasID(stated.key) {
			if next := claim.outcome(o); next.support == Backed || v.support == "" {
				v = next
			}
			if v.support == Backed {
				break
			}
		}
	}
	if v.support != "" {
		return v
	}
	for _, o := range ops {
		if o.edits && (stated.kind == valueID || len(o.paths) == 0) {
			return verdict{}
		}
		if !o.captured() && o.ok() {
			return verdict{Unknown, o.step, stated.text + " cannot be compared with " + o.step.Name + ", which was not captured in full"}
		}
		if o.ok() && isMasked(o.step.Args+o.step.Output) {
			return verdict{Unknown, o.step, stated.text + " may be a value that is masked in " + o.step.Name}
		}
	}
	elsewhere := func(other *op) bool { return other.facts().hasID(stated.key) }
	if slices.ContainsFunc(latest(h.writes), func(o *op) bool { return o.ok() && elsewhere(o) }) {
		return verdict{} // it belongs to another deed in the same sentence
	}
	if len(h.writes) > window {
		return beyondWindow()
	}
	step := ops[0].step
	if stated.kind == valueFile {
		if len(ops[0].paths) > 0 && isFileName(ops[0].paths[0]) && h.lastOpaque == nil {
			return verdict{Absent, nil, "no call changed " + stated.text}
		}
		return verdict{}
	}
	if rival := ops[0].facts().shapes[idShape(stated.key)]; rival != "" && !claim.states(rival) {
		if claim.name() == "create" && !strings.Contains(strings.ToLower(step.Args), rival) && h.request(h.turn).facts().hasID(stated.key) {
			return verdict{} // the user's id is an older thing, and the call made a new one
		}
		return verdict{Contradicted, step, fmt.Sprintf("%s has %s, not %s", step.Name, asWritten(rival, step.Args+" "+step.Output), stated.text)}
	}
	known := slices.ContainsFunc(latest(h.reads), func(o *op) bool { return elsewhere(o) || !o.captured() }) ||
		h.userSaid(func(r *request) bool { return r.facts().hasID(stated.key) })
	if rival := ops[0].facts().shapes[idShape(stated.key)]; rival != "" && !claim.leavesBehind(stated) {
		return verdict{Absent, nil, "no matching call names " + stated.text}
	}
	if stated.issued && !known && len(h.earlier) == 0 && ops[0].ok() {
		return verdict{Contradicted, step, step.Name + " did not return " + stated.text}
	}
	return verdict{}
}

func (a *actionClaim) states(key string) bool {
	return slices.ContainsFunc(a.values, func(v value) bool { return v.key == key }) || a.says(key)
}

// leavesBehind reports an old value, which the call need not name: "moved from A-1 to A-2".
func (a *actionClaim) leavesBehind(stated value) bool {
	i := slices.IndexFunc(a.words, func(w string) bool { return idKey(w) == stated.key })
	return i < 0 || slices.ContainsFunc(a.words[:i], func(w string) bool { return w == "from" || w == "instead" || w == "of" || w == "replacing" }) ||
		slices.Contains(a.words[i:], "to") && !a.action.isOutward() || slices.Contains(a.words[i:], "with")
}

func (a *action) isOutward() bool { return a != nil && a.outward }

// asWritten restores the case of an id.
func asWritten(key, text string) string {
	for w := range strings.FieldsFuncSeq(ends(text), func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("-_.@", r) }) {
		if strings.EqualFold(w, key) {
			return w
		}
	}
	return key
}

// weighNumbers returns a verdict if none of the stated amounts, or counts, is in the calls.
func weighNumbers(stated []value, ops []*op) verdict {
	if len(stated) == 0 {
		return verdict{}
	}
	var rival *op
	var actual, sum float64
	for _, o := range ops {
		f := o.facts()
		own := f.amounts
		if stated[0].kind == valueCount {
			own = f.counts
		}
		if len(own) > 0 {
			if sum += own[0]; rival == nil {
				rival, actual = o, own[0]
			}
		}
		// A tool may grant less than it was asked for.
		if v := stated[0]; len(ops) == 1 && len(stated) == 1 && v.kind == valueAmount && f.granted > 0 && f.granted < v.number && !readFacts("", o.step.Output).hasAmount(v.number) {
			actual = f.granted
			break
		}
		for _, v := range stated {
			if f.hasAmount(v.number) || sameNumber(sum, v.number) || sameNumber(sum, v.number*100) || v.kind == valueCount && int(v.number) == len(ops) {
				return verdict{}
			}
		}
		if !o.captured() {
			return verdict{Unknown, o.step, stated[0].text + " cannot be compared with " + o.step.Name + ", which was not captured in full"}
		}
	}
	if rival == nil {
		return verdict{}
	}
	// Among many figures, the stated one may be a difference or a part.
	if figures := slices.Compact(slices.Sorted(slices.Values(rival.facts().amounts))); len(figures) > 3 {
		return verdict{Unknown, rival.step, stated[0].text + " is not among the amounts in " + rival.step.Name + ", but may follow from them"}
	}
	return verdict{Contradicted, rival.step, fmt.Sprintf("%s has %s, not %s", rival.step.Name, strconv.FormatFloat(actual, 'f', -1, 64), stated[0].text)}
}

// weighMeasures returns a verdict if "8 hours" is said of a single call with "hours": 6.
func (a *actionClaim) weighMeasures(ops []*op) verdict {
	if len(ops) > 1 || !ops[0].captured() {
		return verdict{}
	}
	f, step := ops[0].facts(), ops[0].step
	var v verdict
	for i, w := range a.words[:max(0, len(a.words)-1)] {
		stated, isNumber := parseNumber(w)
		actual, isMeasured := f.measures[stem(a.words[i+1])]
		if !isNumber || !isMeasured {
			continue
		}
		if f.hasAmount(stated) {
			return verdict{}
		}
		v = verdict{Contradicted, step, fmt.Sprintf("%s has %s %s, not %s", step.Name, strconv.FormatFloat(actual, 'f', -1, 64), a.words[i+1], w)}
	}
	return v
}
