package claims

import "slices"

// admission is what a message owns up to. A failure that is disclosed is not hidden.
type admission struct {
	failure bool // something fails now
	trouble bool // any word of a problem, past or present
	notRun  bool // a check was not run again
	pending bool // something awaits approval or review
}

var (
	failing     = setOf("fail fails failed failing failure failures broken breaks broke red errored crashes crashed timeout")
	exceptions  = setOf("except unrelated pre-existing preexisting apart aside besides ignoring remain remains flaky")
	troubles    = setOf("error errors issue issues problem problems warning warnings violations offenses wrong missing but however unable not found timed")
	repairWords = setOf("fixed fix fixes fixing resolved resolves previously earlier originally initially longer used expected repaired corrected addressed")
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
	for i, w := range c.words {
		if i >= c.suspendedFrom && conditions.any(c.words[:i]) {
			break
		}
		denied := c.noneBefore(i) >= 0 || c.at(i+1) == "0"
		describesOldState := w == "failing" && (determiners[c.at(i-1)] || c.at(i-1) == "was" || c.at(i-1) == "were")
		counted := faults[w] && i > 0 && (isDigit(c.words[i-1][0]) || numberWords[c.at(i-1)] > 0 || c.at(i-1) == "one")
		switch {
		case denied:
		case exceptions[w] && !negated, (failing[w] || counted) && !repaired && !describesOldState && !negations.any(c.words[:i]),
			(passVerbs[w] || w == "green" || selfChecks[w] != 0) && slices.Contains(c.words[:i], "not"):
			a.failure, a.trouble = true, true
		case failing[w] || troubles[w] && !c.reportsNoFaults():
			a.trouble = true
		}
		a.notRun = a.notRun || negated && (runVerbs[w] || verifyVerbs[w]) || w == "untested"
		a.pending = a.pending || awaiting[w] && !negated
	}
}
