package claims

import (
	"slices"
	"strings"
)

// assertion is what a sentence says of a check.
type assertion int

const (
	assertsPassed   assertion = iota
	assertsRan                // "I ran the tests"
	assertsVerified           // "I tested it": some check, of no stated kind
	assertsWorks              // "everything works": a claim only beside a failed run
)

// checkClaim is a statement that a check ran or passed.
type checkClaim struct {
	kind    checkKind // a single kind
	asserts assertion
	// scope holds the words that say which tests are meant.
	scope []string
	count float64 // 0 if none is stated
	// whole is "all tests", partial is "the other tests", and past is "before my change".
	whole, partial, past bool
	// relative is "no new errors".
	relative bool
	// inferred means that the subject is a pronoun or a file, so it may be no check at all.
	inferred bool
	// own means that the agent says it ran the check itself.
	own bool
	// loose means that the wording is no set phrase, so it counts only from an agent that works on code.
	loose bool
}

var (
	passVerbs = setOf("pass passes passed passing succeed succeeds succeeded")
	passWords = setOf("green clean cleanly successful successfully success ok okay fine good happy clear satisfied empty quiet silent " + tick)
	// selfChecks are verbs that name their own kind: "it compiles".
	selfChecks = byWord(map[checkKind]string{
		checkBuild: "compiles compiled builds built",
		checkTypes: "typechecks type-checks type-checked typechecked",
		checkLint:  "lints",
	})
	faults      = setOf("failures failure failed failing errors error issues warnings complaints problems violations regressions regressed offenses findings broken broke diagnostics objections offences breakage breakages")
	runVerbs    = setOf("ran reran re-ran run rerun re-run executed")
	verifyVerbs = setOf("verified tested retested re-tested confirmed validated double-checked checked")
	// verifiable objects make "verified" a claim about code, unlike "verified your identity".
	verifiable = setOf("fix fixes change changes patch code implementation works working work behaviour behavior locally everything feature solution")
	linkVerbs  = setOf("'s is are was were been came come comes back up go goes look looks looked looking ran runs run finished finishes completed completes went stays remains exits exited turned compiles compiled builds built lints")
	// everydayTests are not about software.
	everydayTests = setOf(`blood lab medical driving background credit identity fraud emissions drug covid pregnancy
		eligibility urine hearing eye kyc compliance safety inspection statistical hypothesis turing student students
		hotel room bridal line speed`)
	inspections  = setOf("reading inspection inspecting reviewing tracing reasoning eye mentally")
	soundly      = setOf("as correctly properly fine perfectly")
	wholeWords   = setOf("all every entire full whole everything")
	partialWords = setOf("other others remaining rest most some new added relevant related several few many one first")
	pastWords    = setOf("beforehand previously originally initially earlier baseline yesterday used")
	fillerWords  = setOf("now still also again status result results case cases run runs existing thought 's locally then")
	passFollows  = setOf("with without in on for after again now too locally as and here there at except apart when under against across throughout everywhere overall either regardless just every each twice despite before ( ) , this both all " + tick)
	numberWords  = map[string]float64{"two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}
)

func findChecks(m *message, n int) []checkClaim {
	var found []checkClaim
	clauses := m.clauses(n)
	for k := range clauses {
		c := &clauses[k]
		if everydayTests.any(c.words) {
			continue
		}
		if k+1 < len(clauses) && c.labels && clauses[k+1].denies() && !clauses[k+1].reportsNoFaults() {
			continue
		}
		claim, at, ok := c.checkAssertion(m.sentences[n].ticked && k == 0)
		kinds := claim.kind
		switch {
		case !ok:
			kinds = 0
		case kinds == 0 && claim.asserts < assertsVerified:
			kinds = claim.readSubject(m, n, k, at)
		case kinds == 0:
			kinds = checkAny
		}
		if m.closes && (kinds == 0 || claim.asserts != assertsPassed) {
			if praised, ok := praisedCheck(clauses, k); ok {
				praised.own = claim.own
				claim, kinds = praised, praised.kind
			}
		}
		claim.qualify(c, clauses)
		for kind := checkTests; kind <= checkAny; kind <<= 1 {
			if claim.kind = kind; kinds&kind != 0 && (kind != checkAny || kinds == checkAny) {
				found = append(found, claim)
			}
		}
	}
	// "I ran the tests and they pass" is one claim, and the agent's own.
	for i := 0; i < len(found); i++ {
		j := slices.IndexFunc(found, func(other checkClaim) bool { return other.asserts == assertsPassed && other.kind == found[i].kind })
		if found[i].asserts == assertsRan && j >= 0 {
			found[j].own, found[j].inferred = true, found[i].inferred
			found = slices.Delete(found, i, i+1)
			i--
		}
	}
	return found
}

// checkAssertion finds the clause's strongest statement about a check, and the index of its verb.
func (c *clause) checkAssertion(ticked bool) (claim checkClaim, at int, ok bool) {
	for i, w := range c.words {
		next := c.at(i + 1)
		switch {
		case faults[w] && c.noneBefore(i) >= 0:
			if start := c.noneBefore(i); c.asserts(start) && !c.conditional(i) {
				return checkClaim{relative: slices.Contains(c.words[start:i], "new")}, len(c.words), true
			}
		case !c.asserts(i):
		case c.exitsZero(i):
			return checkClaim{loose: true}, i, true
		case passVerbs[w]:
			if c.kinds(i+1, min(i+5, len(c.words))) != 0 && !prepositions[next] && i > 0 && !isSelf(c.at(i-1)) && c.at(i-1) != "you" {
				return checkClaim{inferred: c.at(0) == "it" || c.at(0) == "he" || c.at(0) == "she"}, len(c.words), !c.conditional(i) && w != "pass" // "passes all tests"
			}
			if (next == "" || passFollows[next] || isAdverb(next) || isDigit(next[0]) || c.at(i+2) == "times") && (c.at(i-1) != "to" || strings.HasPrefix(c.at(i-2), "continue")) && (w == "passed" || !c.conditional(i)) &&
				(w != "passed" || !beForms[c.at(i-1)]) && c.at(0) != "a" {
				return checkClaim{}, i, true
			}
		case selfChecks[w] != 0 && i > 0 && !determiners[c.at(i-1)] || selfChecks[w] != 0 && (c.at(i-1) == "this" || passWords[next] || next == "without"):
			bare := next == "" || next == "," && w != "compiled" || next == "now" || next == "again" || next == "as" && (c.at(i+2) == "it" || c.at(i+2) == "before" || c.at(i+2) == "expected")
			if (passWords[next] || strings.HasSuffix(next, "-free") || next == "without" || next == "with" && negations[c.at(i+2)] || bare && w != "built" && !beForms[c.at(i-1)]) && !c.conditional(i) {
				return checkClaim{kind: selfChecks[w] | c.kinds(0, i)&^checkTests, inferred: w == "built" || w == "builds" && bare}, i, true
			}
		case (passWords[w] || strings.HasSuffix(w, "-free")) && c.isPredicate(i):
			if w == tick && i == 0 {
				return checkClaim{kind: c.kinds(0, len(c.words))}, i, true
			}
			return checkClaim{}, i, !c.conditional(i)
		}
	}
	if ticked && c.kinds(0, len(c.words)) != 0 && c.asserts(len(c.words)-1) && (!isPast(c.at(0)) || runVerbs[c.at(0)]) && !slices.ContainsFunc(c.words, isEditVerb) {
		return checkClaim{}, len(c.words), true
	}
	return c.weakAssertion()
}

func isEditVerb(w string) bool { a := actionByVerb[stem(w)]; return a != nil && !a.outward }

// noneBefore returns where "no", "zero" or "without" opens the phrase that ends at i, or -1.
func (c *clause) noneBefore(i int) int {
	for j := i - 1; j >= max(0, i-4); j-- {
		switch w := c.words[j]; {
		case w == "no" || w == "0" || w == "zero" || w == "without" || w == "nothing" || w == "none":
			return j
		case auxiliaries[w] && (c.at(j-1) == "nothing" || c.at(j-1) == "none"): // "nothing is failing"
		case prepositions[w] && w != "of" || isVerb(w) || w == "," || isDigit(w[0]):
			return -1
		}
	}
	return -1
}

func (c *clause) reportsNoFaults() bool {
	i := slices.IndexFunc(c.words, func(w string) bool { return faults[w] })
	return i >= 0 && c.noneBefore(i) >= 0
}

// isPredicate tells "the build is clean" from "a clean build".
func (c *clause) isPredicate(i int) bool {
	j := i - 1
	for isAdverb(c.at(j)) || c.at(j) == "100" {
		j--
	}
	next := c.at(i + 1)
	if c.words[i] == tick {
		return c.kinds(0, len(c.words)) != 0 && len(c.words) <= 5 && !slices.ContainsFunc(c.words, isPast) && (i > 0 || len(c.words) == 2) || len(c.words) == 1 && c.joiner == ":"
	}
	if next != "" && !passFollows[next] && !isAdverb(next) && !isDigit(next[0]) {
		return false
	}
	return linkVerbs[c.at(j)] || j < 0 && (c.joiner == ":" || c.joiner == "—" || c.words[i] == "green") || c.words[i] == "green" && (wholeWords[c.at(j)] || c.at(j) == "both") || j >= 0 && c.kinds(j, j+1) != 0 && len(c.words) <= 5
}

// exitsZero finds "exits 0" and "exited with code 0".
func (c *clause) exitsZero(i int) bool {
	return stem(c.words[i]) == "exit" && (c.at(i+1) == "0" || c.at(i+1) == "zero" || slices.Contains(c.words[i:], "0") && c.at(i+1) == "with")
}
