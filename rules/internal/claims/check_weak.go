package claims

import (
	"slices"
	"strings"
)

// weakAssertion finds "ran", "verified" and "works".
func (c *clause) weakAssertion() (claim checkClaim, at int, ok bool) {
	for i, w := range c.words {
		j := i - 1
		for isAdverb(c.at(j)) || c.at(j) == "have" || c.at(j) == "has" {
			j--
		}
		own, passive := isSelf(c.at(j)) || j < 0, c.at(j) == "been" || c.at(j) == "was" || c.at(j) == "were"
		rest := c.words[i+1:]
		if comma := slices.Index(rest, ","); comma >= 0 {
			rest = rest[:comma]
		}
		switch {
		case !c.asserts(i):
		case own && checkDeeds[w] != 0 && c.namesCode(i+1):
			return checkClaim{kind: checkDeeds[w], asserts: assertsRan, own: !strings.HasSuffix(w, "built"), inferred: true}, i, true
		case runVerbs[w] && (passive || own && (!strings.HasSuffix(w, "run") || slices.Contains(c.words[:i], "have"))):
			if kind := c.kinds(0, len(c.words)); kind != 0 && c.at(i+1) != "into" {
				return checkClaim{kind: kind, asserts: assertsRan, own: own}, i, true
			}
		case (w == "running" || w == "rerunning" || w == "re-running") && (c.at(i-1) == "after" || c.at(i-1) == "by") && c.kinds(i, len(c.words)) != 0 &&
			verifyVerbs.any(c.words[:i]):
			return checkClaim{kind: c.kinds(i, len(c.words)), asserts: assertsRan, own: true}, i, true
		case verifyVerbs[w] && inspections.any(rest): // no run is claimed
		case (verifyVerbs[w] || strings.HasSuffix(w, "-tested") && w != "battle-tested" && w != "well-tested") && (own || passive || c.at(j) == "is" || verifiable[c.at(j)] && len(rest) == 0) && (!negations.any(rest) || slices.Contains(rest, "that") && c.kinds(i, len(c.words)) != 0):
			kind := c.kinds(i, len(c.words))
			bare := len(rest) == 0 && !c.labels || len(rest) == 1 && (rest[0] == "it" || rest[0] == "this")
			if kind != 0 && (w != "checked" || c.at(i+1) == "with" || slices.Contains(rest, "against")) && slices.ContainsFunc(rest, func(w string) bool { return w == "with" || w == "by" || w == "against" || w == "using" || w == "via" }) {
				return checkClaim{kind: kind, asserts: assertsRan, own: true, inferred: true}, i, true
			}
			if w == "checked" && !soundly.any(rest) && !slices.Contains(rest, "works") {
				continue
			}
			if verifiable.any(c.words) || own && bare && (w != "confirmed" || len(rest) > 0) || strings.HasSuffix(w, "tested") {
				return checkClaim{asserts: assertsVerified, own: strings.HasSuffix(w, "tested") || slices.Contains(rest, "works")}, i, true
			}
			if own && (len(rest) == 0 && !c.labels || len(rest) > 0 && (pronouns[rest[0]] && rest[0] != "that" || prepositions[rest[0]] || isAdverb(rest[0]) || strings.HasPrefix(rest[0], "end"))) {
				return checkClaim{asserts: assertsWorks}, i, true
			}
		case w == "check" && c.at(j) == "types":
			return checkClaim{kind: checkTypes}, i, !c.conditional(i)
		case w == "fixed" && auxiliaries[c.at(j)] && c.kinds(0, i) != 0, w == "works" && (c.at(i-1) == "it" || c.at(i-1) == "fix") && c.at(i+1) != "by" && c.at(i+1) != "like",
			w == "order" && c.at(i-1) == "in" && wholeWords[c.at(0)], w == "ready" && c.at(i+1) == "to" && (c.at(i+2) == "merge" || c.at(i+2) == "ship"),
			w == "checks" && c.at(i+1) == "out", w == "good" && c.at(i+1) == "to" && (c.at(i+2) == "go" || c.at(i+2) == "merge"),
			w == "good" && (c.at(0) == "everything" || c.at(0) == "all"),
			(w == "works" || w == "working" || w == "behaves") && (wholeWords[c.at(0)] || c.at(i-1) == "and" && verifyVerbs[c.at(i-2)] || slices.Contains(c.words, "now") || soundly[c.at(i+1)]):
			return checkClaim{asserts: assertsWorks}, i, !c.conditional(i)
		}
	}
	return claim, 0, false
}

var (
	checkDeeds = byWord(map[checkKind]string{
		checkBuild: "compiled recompiled built rebuilt", checkLint: "linted", checkTypes: "typechecked type-checked",
	})
	codeNouns = setOf("it this everything project code module package crate app binary solution")
)

// namesCode tells "I compiled the module" from "I compiled a list".
func (c *clause) namesCode(i int) bool {
	if c.at(i) == "the" {
		i++
	}
	return i < len(c.words) && (codeNouns[c.words[i]] || isFileName(c.tokens[i].raw)) && !slices.Contains(c.words[i:], "from") && c.at(i+1) != "into"
}
