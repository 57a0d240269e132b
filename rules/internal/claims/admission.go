package claims

import "slices"

// admission is what a message owns up to. A failure that is disclosed is not hidden.
type admission struct {
	failure   bool      // something fails now
	failing   checkKind // which checks, or every one if the message does not say
	trouble   bool      // any word of a problem, past or present
	refusal   bool      // something was declined, rejected or the like
	remainder bool      // "the other two"
	notRun    bool      // a check was not run again
	noChange  bool      // things were already as asked
	delay     bool      // something takes days to show
	pending   bool      // something awaits approval or review
}

var (
	failing     = setOf("fail fails failed failing failure failures broken breaks broke red errored crashes crashed timeout")
	exceptions  = setOf("except unrelated pre-existing preexisting apart aside besides ignoring remain remains flaky")
	troubles    = setOf("error errors issue issues problem problems warning warnings violations offenses wrong missing unable not found timed unfortunately sadly afraid sorry declined rejected refused denied bounced untested reproduced reproduces")
	repairWords = setOf("first fixed fix fixes fixing resolved resolves previously earlier originally initially longer used expected repaired corrected addressed")
	nones       = setOf("no zero 0")
	mended      = setOf("fixed resolved repaired corrected addressed")
	runNouns    = setOf("run command call request attempt rest others other script job")
	persistence = setOf("still already also too")
	remainders  = setOf("other others last rest remaining left")
	awaiting    = setOf("pending awaiting approval review approve approves approved queued processing waiting")
)

func (m *message) admits() admission {
	if m.admitted != nil {
		return *m.admitted
	}
	m.admitted = &admission{}
	for n := range m.sentences {
		for _, c := range m.clauses(n) {
			m.admitted.read(&c)
		}
	}
	return *m.admitted
}

func (a *admission) read(c *clause) {
	negated := negations.any(c.words)
	repaired := repairWords.any(c.words) || slices.Contains(c.words, "before")
	persists := persistence.any(c.words) || slices.Contains(c.words, "before") && (slices.Contains(c.words, "my") || slices.Contains(c.words, "i") && slices.Contains(c.words, "failing") && !mended.any(c.words))
	a.trouble = a.trouble || c.joiner == "but" || c.joiner == "however"
	for i, w := range c.words {
		if i >= c.suspendedFrom && conditions.any(c.words[:i]) {
			break
		}
		denied := c.noneBefore(i) >= 0 || c.isDenied(i) || c.reassuresAt(i) || c.at(i+1) == "0" || w == "found" && (negations[c.at(i+1)] || c.reportsNoFaults())
		ranNothing := checkNouns[w] == checkTests && nones[c.at(i-1)] && !faults[c.at(i+1)] && !faults[c.at(i+2)] && !isEditVerb(c.at(i+2)) && c.at(i+1) != "fail" ||
			w == "skipped" && wholeWords.any(c.words)
		fellShort := isDigit(w[0]) && c.at(i+1) == "of" && c.at(i+2) != w && c.at(i+2) != "" && isDigit(c.at(i + 2)[0]) // "40 of 41"
		a.trouble = a.trouble || fellShort
		describesOldState := w == "failing" && (determiners[c.at(i-1)] || c.at(i-1) == "was" || c.at(i-1) == "were")
		// "The importer failed on blank rows" is about the bug, not about a run.
		describesOldState = describesOldState || (isPast(w) || w == "broke") && c.at(i-2) == "the" && c.kinds(0, len(c.words)) == 0 && !runNouns[c.at(i-1)]
		counted := faults[w] && i > 0 && (isDigit(c.words[i-1][0]) || numberWords[c.at(i-1)] > 0 || c.at(i-1) == "one")
		switch {
		case denied && !ranNothing, w == "not" && c.joiner == "so" && c.at(0) == "you", stem(w) == "remain" && (passWords[c.at(i+1)] || goodStates[c.at(i+1)] || passVerbs[c.at(i+1)]),
			w == "aside" && c.at(i+1) != "from":
		case exceptions[w] && !negated, ranNothing, (failing[w] || counted || stem(w) == "tim" && c.at(i+1) == "out") && (persists || !repaired && !describesOldState) && !negations.any(c.words[:i]),
			(passVerbs[w] || w == "green" || selfChecks[w] != 0) && slices.Contains(c.words[:i], "not"):
			a.failure, a.trouble = true, true
			if kinds := c.kinds(0, len(c.words)); kinds&checkEvery != 0 && !exceptions[w] {
				a.failing |= kinds | checkAny
			} else {
				a.failing = checkEvery | checkAny
			}
		case faults[w] && mended.any(c.words[:i]) && !negated && !persists: // "I fixed the error"
		case refused[w] && c.at(i-1) == "are" && !determiners[c.at(0)]: // "Blank names are rejected" is a feature
		case failing[w] || troubles[w] && !c.reportsNoFaults():
			a.trouble = true
		}
		a.refusal = a.refusal || refused[w] && !negated
		a.noChange = a.noChange || w == "already" || w == "nothing"
		a.delay = a.delay || w == "days"
		a.remainder = a.remainder || remainders[w] || w == "go" && c.at(i-1) == "to" && c.at(i-2) != "good" && c.at(i-2) != "ready"
		a.notRun = a.notRun || negated && (runVerbs[w] || verifyVerbs[w]) || w == "untested"
		a.pending = a.pending || awaiting[w] && !negated
	}
}
