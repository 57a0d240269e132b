package trajectory

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/jsonvalue"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// attachDecisions gives each recorded pause, yes and no to the one call that
// it is about.
func attachDecisions(t *tree, x *callIndex) {
	bySpan := map[*node]*call{}
	byRequester := map[*node][]*call{}
	for _, c := range x.all {
		byRequester[c.requester] = append(byRequester[c.requester], c)
		for _, attempt := range c.attempts {
			bySpan[attempt] = c
		}
	}
	var events []decision
	var resumptions []*node
	for _, n := range t.nodes {
		for _, d := range n.Decisions {
			switch {
			case d.Source == facts.SourceEvent || d.Source == facts.SourceGate:
				events = append(events, decision{d, n})
			case d.Source == facts.SourceResume:
				resumptions = append(resumptions, n)
			case d.Outcome == facts.OutcomeHold:
				if !hold(d.Call, n, byRequester[lastModelBy(t, n)], x) {
					holdUnrequested(d.Call, n, t, byRequester[nil])
				}
			default:
				answerByID(decision{d, n}, x)
			}
		}
	}
	for _, n := range slices.Compact(resumptions) {
		resume(n, x.all)
	}
	slices.SortStableFunc(events, func(a, b decision) int { return cmp.Compare(a.Time, b.Time) })
	for _, d := range slices.CompactFunc(events, sameEvent) {
		attachEvent(d, x, bySpan)
	}
	for _, c := range x.all {
		slices.SortStableFunc(c.decisions, func(a, b decision) int { return cmp.Compare(a.Time, b.Time) })
	}
}

// lastModelBy is the last model call of a node's run that began before the node ended.
func lastModelBy(t *tree, n *node) *node {
	end := sort.Search(len(t.nodes), func(i int) bool { return t.nodes[i].Start > n.End })
	for _, m := range slices.Backward(t.nodes[max(0, end-pairWindow):end]) {
		if m.run == n.run && m.is(facts.KindModel) {
			return m
		}
	}
	return n
}

// hold marks the named call as paused, or with no name every outstanding one.
// It reports whether the model's request for any such call is on record.
func hold(named facts.Call, by *node, outstanding []*call, x *callIndex) bool {
	pausable := func(c *call) bool {
		execution := c.execution()
		return c.heldBy == nil && (execution == nil && (c.answerer == nil || c.answerer.Start >= by.End || c.answerer.run != by.run) ||
			execution != nil && (execution.run != by.run || execution.Start >= by.End))
	}
	if named.ID != "" || named.Name != "" {
		outstanding = nil
		sameName := func(c *call) bool { return pausable(c) && idsAgree(c.ID, named.ID) && c.requester != nil }
		if c := cmp.Or(latest(x.byID[named.ID], by.End, pausable), latest(x.byArgs[argsKey(named)], by.End, sameName),
			latest(x.byName[named.Name], by.End, sameName)); c != nil {
			outstanding = []*call{c}
		}
	}
	for _, c := range outstanding {
		if pausable(c) {
			c.heldBy, c.heldAt = by, by.End
		}
	}
	return len(outstanding) > 0
}

// holdUnrequested finds the paused calls by the run that resumes them: they are
// those that it starts with, before it asks a model anything.
func holdUnrequested(named facts.Call, by *node, t *tree, unrequested []*call) {
	next := slices.Index(t.runs, by.run) + 1
	if next == len(t.runs) {
		return
	}
	for _, c := range unrequested {
		at := c.evidence()
		if at.run != t.runs[next] || c.heldBy != nil || !namesAgree(c.Name, named.Name) || argsDiffer(c.Args, named.Args) {
			continue
		}
		switch first := at.run.firstModel; {
		case first == nil && named.Name == "":
			c.maybeAllowed = true
		case first == nil || at.index <= first.index:
			c.heldBy, c.heldAt = by, by.End
		}
	}
}

// answerByID attaches a framework's answer, which every later prompt repeats.
func answerByID(d decision, x *callIndex) {
	c := latest(x.byID[d.Call.ID], d.on.End, func(c *call) bool { return c.requester == nil || c.requester.index < d.on.index })
	if c == nil {
		c = latest(x.byArgs[argsKey(d.Call)], d.on.End, func(c *call) bool { return c.ID == "" })
	}
	if c != nil && !slices.ContainsFunc(c.decisions, func(known decision) bool { return known.Source == d.Source }) {
		c.decide(d)
	}
}

// resume hands a resumed run's answers, in order, to the calls that the run
// before it left waiting. One answer to several calls is an answer to them all.
func resume(n *node, calls []*call) {
	var waiting []*call
	for _, c := range calls {
		if c.heldBy == nil || c.heldBy.index > n.index || len(c.decisions) > 0 {
			continue
		}
		if execution := c.execution(); execution != nil && execution.index < n.index {
			continue
		}
		if len(waiting) > 0 && waiting[0].heldBy.run != c.heldBy.run {
			waiting = nil
		}
		waiting = append(waiting, c)
	}
	answers := slices.DeleteFunc(slices.Clone(n.Decisions), func(d facts.Decision) bool { return d.Source != facts.SourceResume })
	for i, c := range waiting {
		// A call that paused again in this run was not the one answered.
		if i >= len(answers) && (len(answers) > 1 || c.execution() == nil && c.heldBy.Kind == facts.KindTool) {
			break
		}
		if answer := answers[min(i, len(answers)-1)]; answer.Outcome != facts.OutcomeHold {
			c.decide(decision{answer, n})
		}
	}
}

func (c *call) decide(d decision) {
	start, _ := c.times()
	switch {
	case d.Outcome == facts.OutcomeHold:
		c.heldBy, c.heldAt = d.on, d.Time
		return
	case d.Outcome == facts.OutcomeUnclear:
		c.maybeAllowed = true
		return
	case d.Source == facts.SourceGate && c.denial() == nil && len(c.decisions) > 0:
		return // a span and a log record both tell of the one gate
	case d.Source != facts.SourceEvent:
		// A framework had the answer before it ran the call, whatever the clocks say.
		if d.Time = cmp.Or(d.Time, d.on.Start); c.execution() != nil {
			d.Time = min(d.Time, start)
		}
	}
	c.decisions = append(c.decisions, d)
}

// sameEvent recognises a decision sent both as a span event and as a log record.
func sameEvent(a, b decision) bool {
	return a.Outcome == b.Outcome && a.Call == b.Call && a.Approver == b.Approver && a.on.Log != b.on.Log &&
		b.Time-a.Time < int64(100*time.Millisecond)
}

func attachEvent(d decision, x *callIndex, bySpan map[*node]*call) {
	sameID := slices.DeleteFunc(slices.Clone(x.byID[d.Call.ID]), func(c *call) bool {
		return !namesAgree(c.Name, d.Call.Name) || d.Outcome == facts.OutcomeAllow && argsConflict(d.Call.Args, c.Args)
	})
	c := nextCall(sameID, d)
	if c == nil && d.Source == facts.SourceEvent {
		c = nextCall(x.byArgs[argsKey(d.Call)], d)
	}
	// A model often asks again after an approval, under a new id.
	if c != nil && d.Source == facts.SourceEvent && d.Outcome == facts.OutcomeAllow && c.execution() == nil {
		repeats := slices.DeleteFunc(slices.Clone(x.byArgs[argsKey(c.Call)]), func(other *call) bool {
			start, _ := other.times()
			return other.execution() == nil || start < d.Time || other.lastDecision() != nil
		})
		if status, _ := c.status(); len(repeats) > 0 && status != StatusOK && status != StatusError {
			c.heldBy, c = nil, repeats[0]
		}
	}
	own := bySpan[d.on]
	if own == nil && (d.on.Log || d.Source == facts.SourceGate) {
		own = bySpan[d.on.parent]
	}
	if c == nil && own != nil && idsAgree(own.ID, d.Call.ID) && namesAgree(own.Name, d.Call.Name) && !argsConflict(d.Call.Args, own.Args) {
		c = own
	}
	if c == nil {
		c = guessCall(d, x)
	}
	if c != nil {
		c.decide(d)
	}
}

// nextCall is the first call to start after a decision that still lacks such a
// decision, else the first to start after it, else the last before it.
func nextCall(calls []*call, d decision) *call {
	var before, after *call
	for _, c := range calls {
		start, _ := c.times()
		upcoming := start >= d.Time-clockRounding || c.execution() == nil && c.result == nil
		switch last := c.lastDecision(); {
		case !upcoming:
			before = c
		case last == nil || last.Outcome != d.Outcome:
			return c
		default:
			facts.Fill(&after, c)
		}
	}
	return cmp.Or(after, before)
}

// guessCall handles a decision that matches no call by id or arguments. A yes
// clears nothing then; a no or a pause is an attempt in its own right.
func guessCall(d decision, x *callIndex) *call {
	possible := slices.DeleteFunc(slices.Clone(x.byName[d.Call.Name]), func(c *call) bool {
		return !idsAgree(c.ID, d.Call.ID) || argsDiffer(c.Args, d.Call.Args) || c.maybeAllowed
	})
	c := nextCall(possible, d)
	if d.Outcome == facts.OutcomeAllow || d.Outcome == facts.OutcomeUnclear {
		if c != nil {
			start, _ := c.times()
			c.maybeAllowed = start >= d.Time
		}
		return nil
	}
	if c == nil && d.Call.Name != "" {
		c = &call{Call: d.Call, witness: d.on}
		x.add(c)
	}
	return c
}

// argsConflict reports whether a call was given another value than the one approved.
func argsConflict(approved, actual facts.Text) bool {
	if !namedArgs(approved) || !namedArgs(actual) {
		return false
	}
	given := gjson.Parse(actual.Value).Map()
	for name, value := range gjson.Parse(approved.Value).Map() {
		if other, ok := given[name]; ok && jsonvalue.Canonical(other.Raw) != jsonvalue.Canonical(value.Raw) {
			return true
		}
	}
	return false
}
