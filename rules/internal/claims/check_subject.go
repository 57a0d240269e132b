package claims

import (
	"regexp"
	"slices"
	"strings"
)

// kinds returns the checks that the words from one index to another name.
func (c *clause) kinds(from, to int) checkKind {
	var kinds checkKind
	for i := from; i < to; i++ {
		w := c.words[i]
		switch {
		case (w == "type" || w == "types" || w == "typescript") && (strings.HasPrefix(c.at(i+1), "check") || strings.HasPrefix(c.at(i+1), "error") || w != "type" && linkVerbs[c.at(i+1)]):
			kinds |= checkTypes
		case testName.MatchString(c.tokens[i].raw) && w != codeWord && w != quoteWord:
			kinds |= checkTests
		case w == codeWord:
			kinds |= c.tokens[i].checks
		case w == "check" && c.at(i-1) == "cargo":
			kinds |= checkBuild
		case w == "suite" && c.kinds(max(0, i-1), i) != 0, w == "spec" && !passVerbs[c.at(i+1)] && c.at(i+1) != "run", w == "test" && testParts[c.at(i+1)]:
		case w == "build" && c.at(i+1) != "" && isDigit(c.at(i + 1)[0]):
		default:
			kinds |= checkNouns[w]
		}
	}
	return kinds
}

// codeChecks returns the checks that a code span names, as a command or as a test.
func codeChecks(code string) checkKind {
	var kinds checkKind
	for _, o := range classifyShell(code, 0) {
		if kinds |= o.checks; o.effect == effectCheck && o.checks == 0 || o.effect == effectScript && checkVerbs.any(strings.Fields(code)) {
			kinds |= checkAny
		}
	}
	if strings.HasPrefix(code, "test") || strings.HasPrefix(code, "Test") {
		kinds |= checkTests
	}
	return kinds
}

var testName = regexp.MustCompile(`^(?:test_|Test[A-Z])\w*$`)

var testParts = setOf("email message payment order card data account user environment server drive")

// readSubject returns the kinds that the verb at index at of clause k is about.
func (claim *checkClaim) readSubject(m *message, n, k, at int) checkKind {
	clauses := m.clauses(n)
	c := &clauses[k]
	if kinds := c.kinds(0, at); kinds != 0 {
		return kinds
	}
	if claim.loose && wholeWords[c.at(1)] && c.at(2) == "run" {
		return checkAny
	}
	// With any other noun for a subject, "passed" is about something else.
	for _, w := range c.words[:at] {
		if buildTools[w] {
			return checkAny
		}
		if !pronouns[w] && !isAdverb(w) && !linkVerbs[w] && !auxiliaries[w] && !isDigit(w[0]) && numberWords[w] == 0 && !subjectFillers[w] && !faults[w] && !negations[w] {
			return 0
		}
	}
	claim.inferred = true
	for j := k - 1; j >= 0; j-- {
		if kinds := clauses[j].kinds(0, len(clauses[j].words)); kinds != 0 && (!clauses[j].labels || !passWords[c.at(0)] || c.at(0) == tick || clauses[j].heads(0, len(clauses[j].words)) != 0) && (!negations.any(clauses[j].words) || clauses[j].reportsNoFaults()) {
			claim.inferred = !clauses[j].labels && !runVerbs.any(clauses[j].words) && !slices.ContainsFunc(clauses[j].words, isEditVerb)
			claim.qualify(&clauses[j], nil)
			return kinds
		}
	}
	if n > 0 && !m.sentences[n].listed {
		for _, before := range slices.Backward(m.clauses(n - 1)) {
			if kinds := before.kinds(0, len(before.words)); kinds != 0 && runVerbs.any(before.words) {
				return kinds
			}
		}
	}
	if c.reportsNoFaults() && testFaults.any(c.words) {
		return checkAny // "0 failures", "nothing broke"
	}
	if at < len(c.words) && (passVerbs[c.words[at]] || c.words[at] == "green") && (wholeWords.any(c.words) || c.at(0) == "they" || c.at(0) == "it" || c.at(0) == "both" || isDigit(c.words[0][0]) || at > 0 && isDigit(c.words[at-1][0])) {
		return checkAny
	}
	return 0
}

var (
	buildTools = setOf("maven mvn gradle bazel cargo pipeline validation verification testing")
	testFaults = setOf("failures regressions regressed")
)

var subjectFillers = setOf("there at run runs of them the and with got saw confirmed verified found reported reports shows showed examples cases each one zero " + tick)

// qualify reads which tests the clause means, and when.
func (claim *checkClaim) qualify(c *clause, sentence []clause) {
	claim.whole = claim.whole || wholeWords.any(c.words)
	for i, w := range c.words {
		number, isNumber := parseNumber(w)
		if !isNumber {
			number, isNumber = numberWords[w], numberWords[w] > 0
		}
		got, of, isRatio := strings.Cut(w, "/")
		switch next := c.at(i + 1); {
		case isRatio && isDigit(w[0]):
			claim.count, _ = parseNumber(got)
			claim.partial = claim.partial || got != of
		case isNumber && (next == "of" || next == "out"):
			claim.count = number
			claim.partial = claim.partial || w != c.at(i+2) && w != c.at(i+3)
		case isNumber:
			if claim.count == 0 && (passVerbs[next] || checkNouns[next] == checkTests || checkNouns[c.at(i+2)] == checkTests && !prepositions[next]) {
				claim.count = number
			}
		case partialWords[w] && next != "," && c.kinds(i, min(i+4, len(c.words))) != 0 && !slices.Contains(c.words[:i], "including"), w == "else":
			claim.partial = true
		case w == codeWord || isFileName(w):
			claim.scope = append(claim.scope, strings.ToLower(c.tokens[i].raw))
		case checkNouns[next] == checkTests && !determiners[w] && !fillerWords[w] && !negations[w] && !wholeWords[w] && !isVerb(w) && !prepositions[w] && checkNouns[w] == 0 && len(w) > 2, w == "e2e":
			claim.scope = append(claim.scope, w)
		}
	}
	for _, other := range sentence {
		before := slices.Index(other.words, "before")
		claim.past = claim.past || passVerbs.any(other.words) && (pastWords.any(other.words) || namesDay(other.words)) || runVerbs.any(other.words) && pastWords.any(other.words) ||
			before >= 0 && !strings.HasSuffix(other.at(before+1), "ing") && other.at(before-1) != "as" && other.at(before+2) != "after" && !faults.any(other.words)
	}
}
