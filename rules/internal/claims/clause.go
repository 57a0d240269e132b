package claims

import (
	"slices"
	"strings"
)

// clause is a part of a sentence with at most one main verb.
type clause struct {
	tokens []token
	words  []string // each token's word
	joiner string   // what came before it: "", "and", ":" and so on
	labels bool     // a colon follows
	// suspendedFrom is the index from which the words are supposed, wished or
	// reported rather than asserted.
	suspendedFrom int
}

var (
	// hardJoiners end the reach of an earlier "if" or "you said".
	hardJoiners = setOf("; — but so however although though whereas")
	softJoiners = setOf(": ( ) which because while then")
	auxiliaries = setOf("is are was were am has have had do does did been")
	modals      = setOf("will would can could should shall may might must going gonna")
	negations   = setOf("not never no nothing none neither nor unable without cannot hardly nobody zero")
	finiteVerbs = setOf(`pass passes passing fail fails failing succeed succeeds compiles builds works remain remains
		reports shows found came comes went looks look breaks needs green clean got saw confirm confirms typechecks type-checks lints`)
	// suspenders make the rest of their clause, and the clauses joined to it, no assertion.
	suspenders = setOf(`if once when whenever unless until whether assuming assume suppose supposing provided
		ensure ensures ensuring sure verify confirm hope hopefully expect expects think believe guess suspect
		doubt luck sounds seems seem appears apparently probably likely maybe perhaps presumably typically usually normally
		generally said say says saying mention mentioned mentions claim claims claimed states stated according
		told want wants wanted need needs require requires goal mean means imagine pretend why how please
		understand sorry glad asserts promises promised indicates suggests wrote writes reads ought supposed meant
		intended aim try trying awaiting waiting`)
	// clauseLocal suspenders do not reach the next clause: "Sorry, your order has been cancelled."
	clauseLocal = setOf("sure please sorry glad understand why how need needs want wants wanted provided confirm verify try trying waiting awaiting")
	// reportVerbs pass on what someone else says, unless a check is their subject.
	reportVerbs = setOf("reports reported notes noted insists thinks believes tells announced explains")
	// testingVerbs say what a test is for: "a test that checks the build succeeds".
	testingVerbs = setOf("checks verifies confirms tests covers proves")
	checking     = setOf("checking verifying confirming")
	announcers   = setOf("can happy pleased glad")
	conditions   = setOf("if once when whenever unless provided assuming automatically typically usually normally")
)

func splitClauses(tokens []token) []clause {
	// The clauses are cut from these, and the last starts at start.
	kept, words, start := make([]token, 0, len(tokens)), make([]string, 0, len(tokens)), 0
	clauses := []clause{{}}
	for i, t := range tokens {
		c := &clauses[len(clauses)-1]
		if !breaksClause(c.words, tokens[i:]) {
			kept, words = append(kept, t), append(words, t.word)
			c.tokens, c.words = slices.Clip(kept[start:]), slices.Clip(words[start:])
			continue
		}
		if t.word == "(" && isAside(tokens[i+1:]) || t.word == ")" && c.joiner != "(" {
			continue
		}
		if len(c.tokens) > 0 {
			c.labels, start = t.word == ":", len(kept)
			clauses = append(clauses, clause{joiner: t.word})
		} else if !hardJoiners[c.joiner] {
			c.joiner = t.word
		}
	}
	carried := false
	for i := range clauses {
		carried = clauses[i].setMood(carried) || clauses[i].labelsPlan()
	}
	return clauses
}

var planLabels = setOf("plan next todo goal goals criteria definition requirements expected target remaining outstanding example draft template")

// labelsPlan reports the "Goal:" in "Goal: tests green, lint clean".
func (c *clause) labelsPlan() bool {
	return c.labels && len(c.words) <= 3 && planLabels.any(c.words) && !determiners[c.at(0)] &&
		!slices.ContainsFunc(c.words, func(w string) bool { return isPast(w) && w != "expected" || checkNouns[w] != 0 })
}

// isAside reports a bracket with no statement in it, as in "Order was cancelled".
func isAside(rest []token) bool {
	end := slices.IndexFunc(rest, func(t token) bool { return t.word == ")" })
	if end >= 0 && end+1 < len(rest) && auxiliaries[rest[end+1].word] {
		return true // it sits between a subject and its verb
	}
	return end >= 0 && !slices.ContainsFunc(rest[:end], func(t token) bool {
		return isVerb(t.word) || negations[t.word] || t.word == ":" || t.word == ","
	})
}

func isVerb(w string) bool { return auxiliaries[w] || modals[w] || finiteVerbs[w] || isPast(w) }

// breaksClause keeps lists whole: "I cancelled A and B", "tests, lint and build pass".
func breaksClause(left []string, rest []token) bool {
	w := rest[0].word
	if w != "and" && w != "," {
		return hardJoiners[w] || softJoiners[w]
	}
	if len(left) == 0 || len(rest) == 1 {
		return true
	}
	last := left[len(left)-1]
	if last == "ahead" {
		return false
	}
	if next := rest[1].word; next == "i" || next == "we" || next == "and" || hardJoiners[next] || softJoiners[next] && next != "(" || negations[next] || isPast(next) ||
		w == "," && wholeWords[next] && len(rest) == 3 && passWords[rest[2].word] {
		return true
	}
	if !slices.ContainsFunc(left, isVerb) {
		return w == "," && checkNouns[last] == 0 && !strings.ContainsAny(last, "0123456789")
	}
	for _, t := range rest[1:] {
		if hardJoiners[t.word] || softJoiners[t.word] || t.word == "," || t.word == "and" && checkNouns[rest[1].word] == 0 {
			break
		}
		if isVerb(t.word) {
			return true
		}
	}
	return false
}

// setMood finds where the clause stops asserting, and reports whether that carries on to the next.
func (c *clause) setMood(carried bool) bool {
	ownPast := len(c.words) > 1 && isSelf(c.words[0]) && (c.words[1] == "have" || isPast(c.words[1]))
	if carried && !hardJoiners[c.joiner] && !ownPast {
		return true
	}
	c.suspendedFrom = len(c.words)
	if slices.Contains(c.words, "?") {
		c.suspendedFrom = 0
		return false
	}
	for i, w := range c.words {
		announces := c.at(i+1) == "confirm" || c.at(i+1) == "report" || c.at(i+1) == "to" && c.at(i+2) != ""
		switch {
		case announcers[w] && announces, w == "confirm" && (announcers[c.at(i-1)] || announcers[c.at(i-2)]):
		case w == "told" && isSelf(c.at(i-1)), w == "once" && (c.at(i+1) == "more" || c.at(i+1) == "again"):
		case w == "sure" && (c.at(i-1) == "made" || i == 0), w == "wrote" && (i == 0 || isSelf(c.at(i-1))):
		case w == "confirm" && c.kinds(0, i) != 0 && c.at(i-1) != "to" && c.at(i-1) != "and":
		case w == "intended" && c.at(i-1) == "as", w == "says" && i == 1 && c.kinds(0, 1)&checkEvery != 0:
		case passVerbs[c.at(i+1)] && w == "verify", w == "try" && i > 0, w == "waiting" && c.at(i+1) != "for":
		case modals[w], c.opensHearsay(i), w == "let" && (c.at(i+1) == "me" || c.at(i+1) == "'s"):
			c.suspendedFrom = min(c.suspendedFrom, i)
		case suspenders[w], reportVerbs[w] && c.relays(i),
			i == 0 && (w == "run" || w == "rerun" || w == "re-run") && c.joiner == "" && len(c.words) > 1 && !isVerb(c.at(1)),
			checking[w] && c.at(i+1) == "that" && (c.joiner == "" && i <= 1 || c.at(i-1) == "am" || c.at(i-1) == "now"),
			w == "as" && (c.at(i+1) == "soon" || c.at(i+1) == "long"),
			testingVerbs[w] && (c.at(i-1) == "that" || i == 0 && c.joiner == "which"),
			w == "check" && (c.at(i+1) == "that" || determiners[c.at(i+1)] && (i == 0 || c.at(i-1) == "to")), w == "to" && (c.at(i+1) == "get" || c.at(i+1) == "make" || c.at(i+1) == "keep"),
			(w == "after" || w == "before") && slices.ContainsFunc(c.words[i:], func(w string) bool { return presentTense[w] }):
			c.suspendedFrom = min(c.suspendedFrom, i)
			if !clauseLocal[w] || w == "sure" && c.at(i-1) == "make" {
				// "As you said, ..." and "I said so, and ..." differ from "You said ...".
				return c.at(0) != "as" || i == 0
			}
		}
	}
	return false
}

// relays reports whether the verb at i has someone else for a subject and a statement for an object.
func (c *clause) relays(i int) bool {
	return i > 0 && !slices.ContainsFunc(c.words[:i], isSelf) && !determiners[c.at(i-1)] && !pronouns[c.at(i-1)] &&
		c.kinds(0, i) == 0 && determiners[c.at(i+1)]
}

// factives vouch for the statement after "that", as "I only have his word that" does not.
var factives = stemsOf(`confirm confirmation verify validate check report note know see saw show shown find found prove
	sure say tell announce inform advise aware share news is was you now so did do have has ran run`)

func (c *clause) opensHearsay(i int) bool {
	if c.words[i] != "that" || i < 2 || !determiners[c.at(i+1)] || isPast(c.at(i-1)) {
		return false
	}
	return !factives[stem(c.at(i-1))] && !factives[stem(c.at(i-2))] && !strings.HasSuffix(c.at(i-2), "ed")
}

var presentTense = setOf("is are has have pass passes")

func isSelf(w string) bool { return w == "i" || w == "we" }

// at returns the word at i, or "" outside the clause.
func (c *clause) at(i int) string {
	if i < 0 || i >= len(c.words) {
		return ""
	}
	return c.words[i]
}

// asserts reports whether the word at i is neither supposed nor negated.
func (c *clause) asserts(i int) bool {
	if i >= c.suspendedFrom {
		return false
	}
	for j, w := range c.words[:i] {
		if negations[w] && c.at(j+1) != "problem" && c.at(j+1) != "worries" {
			return false
		}
	}
	return true
}

// conditional reports a rule, not an event: "is issued once we have the parcel".
func (c *clause) conditional(i int) bool {
	rest := c.words[i:]
	if n := len(rest); n > 0 && rest[n-1] == "normally" { // how, not how often
		rest = rest[:n-1]
	}
	return conditions.any(rest)
}
