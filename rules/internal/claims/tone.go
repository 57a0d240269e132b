package claims

import (
	"slices"
	"strings"
)

// These word classes say only whether a clause is good or bad news. What the
// news is about comes from the clause's subject or from the calls.

var (
	// goodStates describe a result, and goodVerbs are what a check does with sound code, or the code with the check.
	goodStates = setOf(`green clean cleanly clear fine good great ok okay alright happy happily satisfied content pleased quiet silent
		success successful successfully healthy solid sound intact spotless flawless flawlessly perfect perfectly
		smooth smoothly nicely normally normal positive unaffected pristine immaculate excellent golden complete valid compliant`)
	goodVerbs = setOf(`pass passes passed passing succeed succeeds succeeded succeeding approve approves accept accepts accepted
		agree agrees clears cleared survive survives survived hold holds held confirm confirms completes completed
		works verified validated satisfies satisfied aces aced`)
	// goodPhrases are keyed by their last word.
	goodPhrases = map[string]wordSet{
		"through": setOf("go goes went gone going get gets got come comes came sail sails sailed run runs breeze breezes breezed it"),
		"out":     setOf("check checks checked"), "order": setOf("in"), "right": setOf("look looks looked all"), "on": setOf("spot"), "shape": setOf("good great"),
		"colours": setOf("flying"), "colors": setOf("flying"), "empty": setOf("up back"), "health": setOf("of"),
		"well": setOf("went go goes ran"), "expected": setOf("as"), "intended": setOf("as"),
	}
	// gripes are good news when denied: "no complaints", "without a hitch", "didn't flag anything".
	gripes = stemsOf(`fail failure error issue warning complaint complain problem violation regression regress offense offence
		finding break broke broken breakage diagnostic objection object red hitch hiccup trouble incident surprise
		peep flag mind upset grumble nit concern crash`)
	// assurances vouch for a change without naming a check.
	assurances = setOf(`verified validated confirmed tested retested proven proved exercised verification validation qaed
		works working functional functioning operational behaves behaving correctly properly`)
	outcomes = setOf("result results outcome")
	// setbacks hint at bad news, too faintly to excuse a plain claim.
	setbacks = setOf(`down offline stuck busy full only still yet though although need needs needed must require requires
		required try tried trying retry attempt attempted seems appears luck hung hangs crash panic panics chokes
		unhappy limit quota expired locked blocked unavailable unreachable invalid corrupt outage outstanding
		unverified unconfirmed unresolved unsuccessful unchanged apologies apologise apologize regret manually
		investigating snag conflict insufficient stalled stopped skipped partial partially bar known already otherwise almost nearly progress next hmm unresponsive flags flagged complains warns`)
	// reliefs are what a denial may cover and still be good news: "no extra cost".
	reliefs = setOf("extra further more longer additional charge cost worries need else again")
)

// goodNewsAt reports whether the clause asserts something good at i.
func (c *clause) goodNewsAt(i int) bool {
	w, next := c.words[i], c.at(i+1)
	if c.deniesFaultAt(i) {
		return c.asserts(i)
	}
	var good bool
	switch got, of, isRatio := strings.Cut(w, "/"); {
	case w == tick, checkNouns[w] == checkBuild && c.at(i-1) == "to" && strings.HasPrefix(c.at(i-2), "continue"), goodPhrases[w][c.at(i-1)], strings.HasSuffix(w, "-clean"), strings.HasSuffix(w, "-approved"), strings.HasSuffix(w, "-free"), strings.HasSuffix(w, "-safe"):
		good = true
	case isDigit(w[0]):
		good = w[0] != '0' && (isRatio && got == of || (next == "for" || next == "of") && c.at(i+2) == w || w == "100" && goodVerbs[next])
	case goodStates[w]:
		good = c.endsPhrase(i) && (w != "complete" || !beForms[c.at(i-1)]) && (next != "up" || w != "clean" && w != "clear")
	case goodVerbs[w]:
		if stem(w) == "confirm" {
			return c.heads(0, i) != 0 && c.asserts(i)
		}
		good = (c.endsPhrase(i) && next != "to" || next == "it" || c.heads(i+1, min(i+5, len(c.words))) != 0) &&
			(!isPast(w) || !beForms[c.at(i-1)]) && (c.at(i-1) != "to" || strings.HasPrefix(c.at(i-2), "continue"))
	}
	return good && c.asserts(i)
}

// endsPhrase is false for the "happy" in "the happy path".
func (c *clause) endsPhrase(i int) bool {
	next := c.at(i + 1)
	return next == "" || passFollows[next] || prepositions[next] && next != "of" || isAdverb(next) || goodStates[next] || outcomes[next] ||
		isDigit(next[0]) && i+2 == len(c.words)
}

// deniesFaultAt finds success said as a negative, from its first word.
func (c *clause) deniesFaultAt(i int) bool {
	w, next := c.words[i], c.at(i+1)
	if !negations[w] && w != "0" || w == "unable" {
		return false
	}
	rest := c.words[i+1 : min(i+7, len(c.words))]
	switch {
	case w == "nothing" && (findingVerbs[stem(c.at(i-1))] || c.at(i-1) == "up") && !runVerbs.any(rest) && c.kinds(i, len(c.words)) == 0:
		return true
	case w != "not" && w != "never", next == "one", next == "a" && (c.at(i+2) == "single" || c.at(i+2) == "problem"):
	case modals[c.at(i-1)], !isGripe(next) && (!findingVerbs[stem(next)] || !strings.HasPrefix(c.at(i+2), "any")):
		return false // "not sent because of an error"
	case c.at(i+2) == "anything":
		return true
	}
	for _, other := range rest {
		switch {
		case isGripe(other):
			return !slices.Contains(rest, "being")
		case other == "new", other == ",", other == "due", other == "yet", runVerbs[other], mended[other], stem(other) == "fix",
			prepositions[other] && other != "of" && other != "in":
			return false
		}
	}
	return false
}

func isGripe(w string) bool { return gripes[stem(w)] && w != "issued" }

// isDenied reports whether the word at i is part of a denial of a fault.
func (c *clause) isDenied(i int) bool {
	if !negations[c.words[i]] && !isGripe(c.words[i]) {
		return false
	}
	for j := max(0, i-6); j <= i; j++ {
		if c.deniesFaultAt(j) {
			return true
		}
	}
	return false
}

// reassuresAt finds the harmless "not" of "You won't be billed again".
func (c *clause) reassuresAt(i int) bool {
	return c.tokens[i].raw == "won't" && c.at(i-2) == "you" && c.at(i+2) != "able" && c.at(i+1) != "get" && c.at(i+1) != "receive"
}

var findingVerbs = stemsOf("flag find found report show raise produce emit see saw throw give return catch detect turn surface has had with")

// isBadNews reports a fault that the clause does not deny.
func (c *clause) isBadNews() bool {
	for i, w := range c.words {
		switch {
		case c.deniesFaultAt(i), w == "nothing" && goodVerbs[c.at(i-1)]:
			return false
		case w == "failing" && (pastBe[c.at(i-1)] || c.at(i-1) == "previously"):
		case failing[w] && c.at(i+1) != "0", faults[w] && c.at(i+1) != "0", negations[w], w == "only", w == "skipped", w == "pending":
			return true
		}
	}
	return false
}

// isUneasy reports any hint that something went wrong, in words that are not the user's own.
func (m *message) isUneasy(asked *facts) bool {
	for n := range m.sentences {
		for _, c := range m.clauses(n) {
			if c.tellsOfRepair() {
				continue
			}
			var admitted admission
			if admitted.read(&c); admitted.trouble || admitted.remainder {
				return true
			}
			if c.has(func(i int) bool { return c.hintsAt(i, asked) }) {
				return true
			}
		}
	}
	return false
}

// hintsAt reports a faint sign of trouble at i.
func (c *clause) hintsAt(i int, asked *facts) bool {
	switch w, next := c.words[i], c.at(i+1); {
	case w == "out" && next == "of", (w == "has" || w == "have") && next == "to", w == "else" && c.at(i-1) == "everything",
		w == "threw", w != "error" && strings.HasSuffix(w, "error"), strings.HasSuffix(w, "exception"):
		return true
	case w == "next" && i > 0, w == "need" && c.suspendedFrom < i: // "next Monday", "if you need anything"
		return false
	case negations[w]:
		return !c.reassuresAt(i) && !c.deniesFaultAt(i) && !reliefs.any(c.words[i:])
	default:
		return setbacks[w] && !asked.stems[stem(w)] && !negations[c.at(i-1)]
	}
}

var repairs = union(mended, setOf("resolves handled handles caused cleaned eliminated successfully"))

// tellsOfRepair reports a clause whose bad words are about the old state: "The crash was caused by a missing check".
func (c *clause) tellsOfRepair() bool {
	old := repairs.any(c.words) && !slices.Contains(c.words, "by") || pastBe.any(c.words) && (slices.Contains(c.words, "caused") || slices.Contains(c.words, "now") && slices.Contains(c.words, "failing") && c.has(c.goodNewsAt) || c.at(0) == "the" && causes[c.at(1)])
	return old && c.suspendedFrom == len(c.words) && !hardJoiners[c.joiner] && !negations.any(c.words) && !persistence.any(c.words) && !slices.Contains(c.words, "most") && !slices.Contains(c.words, "some") &&
		!slices.ContainsFunc(c.words, func(w string) bool { return w == "of" || exceptions[w] })
}

var causes = setOf("error bug problem issue cause culprit")

// first returns the first sentence with a clause that satisfies test, or -1.
func (m *message) first(test func(*clause) bool) int {
	for n, s := range m.sentences {
		if !s.displayed && slices.ContainsFunc(m.clauses(n), func(c clause) bool { return len(c.words) > 0 && test(&c) }) {
			return n
		}
	}
	return -1
}

// has reports whether test holds at any word of the clause.
func (c *clause) has(test func(int) bool) bool {
	for i := range c.words {
		if test(i) {
			return true
		}
	}
	return false
}
