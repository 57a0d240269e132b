package claims

import (
	"slices"
	"strings"
)

// artifacts make the check before them a mere modifier: "the test file", "a build script".
var artifacts = stemsOf(`file script config configuration folder directory dir name helper fixture coverage plan data
	command setup rule code logic structure framework tool system time flag option log class function method`)

// heads returns the checks that the words from one index to another speak of, rather than use as modifiers.
func (c *clause) heads(from, to int) checkKind {
	var kinds checkKind
	for i := from; i < to; i++ {
		switch named, suffix, joined := strings.Cut(c.words[i], "-"); {
		case artifacts[stem(c.at(i+1))] && !strings.HasSuffix(c.at(i+1), "ed"):
		case joined && compounds[suffix]:
			kinds |= checkNouns[named]
		case c.words[i] == "builds" && (c.at(i+1) == "" || c.at(i+1) == "it" || c.endsPhrase(i)):
			kinds |= checkBuild
		case c.words[i] == "compiles", c.words[i] == "compiled" && c.endsPhrase(i):
			kinds |= checkBuild
		case stem(c.words[i]) == "scenario", stem(c.words[i]) == "assertion", c.labels && len(c.words) == 1 && testLevels[c.words[i]]:
			kinds |= checkTests
		default:
			kinds |= c.kinds(i, i+1)
		}
	}
	return kinds
}

// compounds end the words that begin with a check: "clippy-clean".
var compounds = setOf("clean approved wise")

var testLevels = setOf("unit integration smoke regression acceptance end-to-end testing")

// praisedCheck is the net under the set phrases: a check and good news in one
// clause, in any order, or a check and then a clause that is only good news.
func praisedCheck(clauses []clause, k int) (checkClaim, bool) {
	c := &clauses[k]
	if len(c.words) == 0 || c.conditional(0) || c.joiner == "so" || c.isBadNews() || c.isAdvice() {
		return checkClaim{}, false
	}
	claim := checkClaim{kind: c.heads(0, min(c.suspendedFrom, len(c.words))), loose: true}
	if claim.kind != 0 {
		return claim, c.has(func(i int) bool { return c.praisesAt(i) })
	}
	if k == 0 || !c.has(c.goodNewsAt) || !c.isVerdict() || hardJoiners[c.joiner] && c.joiner != "—" && c.joiner != ";" {
		return claim, false
	}
	before := &clauses[k-1]
	if before.suspendedFrom < len(before.words) || before.isBadNews() || before.isAdvice() || before.editsCheck(len(before.words)) {
		return claim, false
	}
	claim.kind = before.heads(0, len(before.words))
	claim.qualify(before, nil)
	return claim, claim.kind != 0
}

// praisesAt reports good news at i that is about the clause's check.
func (c *clause) praisesAt(i int) bool {
	w := c.words[i]
	if to := slices.Index(c.words[:i], "to"); to >= 0 && !resumptions.any(c.words[:to]) && c.heads(0, to) == 0 {
		return false // a purpose: "to keep the linter happy"
	}
	if (goodStates[w] || w == "passing") && c.heads(i+1, min(i+3, len(c.words))) != 0 && !c.endsPhrase(i) && c.asserts(i) {
		// "With a clean build" and "Green tests." report one. "A green build gives confidence" does not.
		return outcomeLeads.any(c.words[:i]) || !slices.ContainsFunc(c.words[i+1:], isVerb) && !slices.ContainsFunc(c.words[:i], isVerb) && len(c.words) <= 5 && c.at(0) != "a"
	}
	if w == tick {
		return c.goodNewsAt(i) && !c.editsCheck(len(c.words))
	}
	return c.goodNewsAt(i) && !c.editsCheck(i)
}

var (
	outcomeLeads = setOf("with by got gave produced yielded after saw")
	resumptions  = setOf("back continue continues continued pleased happy glad")
	adviceLeads  = setOf("get keep make ensure add write fix use aim avoid a an")
)

// isAdvice reports an instruction or a general truth: "Get the build green", "CI keeps the build green".
func (c *clause) isAdvice() bool {
	return adviceLeads[c.at(0)] && c.at(1) != "full" || instructions[c.at(0)] && c.at(0) != "just" && c.at(0) != "type" && c.at(0) != "go" || slices.Contains(c.words, "keeps")
}

// editsCheck reports work on a check before index end, which is no run of it: "Added tests ✓", "The test was updated successfully".
func (c *clause) editsCheck(end int) bool {
	return c.has(func(i int) bool {
		w := c.words[i]
		edits := isPast(w) && (isEditVerb(w) || w == "fixed" || w == "configured") && !goodVerbs[w] && !findingVerbs[stem(w)] && w != "left"
		object := i+1 < len(c.words) && !c.endsPhrase(i) && !objectPronouns[c.at(i+1)] && c.heads(i+1, min(i+5, len(c.words))) != 0
		return i < end && edits && (object || c.heads(0, i) != 0)
	})
}

// verdictFillers may stand around the good word in a clause that has no subject of its own.
var verdictFillers = setOf("a the single same result results across board everything things ran still not of to at up in run way")

// isVerdict reports a clause such as "all good" or "it came out fine", which takes its subject from the one before.
func (c *clause) isVerdict() bool {
	for i, w := range c.words {
		if c.goodNewsAt(i) {
			return true
		}
		if !pronouns[w] && !linkVerbs[w] && !isAdverb(w) && !verdictFillers[w] && !findingVerbs[stem(w)] && !goodPhrases["through"][w] && w != "out" && !isDigit(w[0]) {
			return false
		}
	}
	return false
}
