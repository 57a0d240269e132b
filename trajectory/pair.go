package trajectory

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/jsonvalue"
	"github.com/tracewarden/tracewarden/internal/toolresult"
	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// pairWindow is how many earlier calls of one tool are searched for the one
// that a span or a result belongs to. It keeps long loops linear.
const pairWindow = 512

// callIndex finds calls by what is known of them. Each list is in the order of
// the calls' first signs.
type callIndex struct {
	all                  []*call
	byID, byArgs, byName map[string][]*call
}

func indexCalls(calls []*call) *callIndex {
	x := &callIndex{byID: map[string][]*call{}, byArgs: map[string][]*call{}, byName: map[string][]*call{}}
	slices.SortStableFunc(calls, func(a, b *call) int { return cmp.Compare(a.firstSign().index, b.firstSign().index) })
	for _, c := range calls {
		x.add(c)
	}
	return x
}

func (x *callIndex) add(c *call) {
	x.all = append(x.all, c)
	x.byName[c.Name] = append(x.byName[c.Name], c)
	if c.ID != "" {
		x.byID[c.ID] = append(x.byID[c.ID], c)
	}
	if key := argsKey(c.Call); key != "" {
		x.byArgs[key] = append(x.byArgs[key], c)
	}
}

func argsKey(c facts.Call) string {
	if !namedArgs(c.Args) {
		return ""
	}
	return c.Name + "\x00" + jsonvalue.Canonical(c.Args.Value)
}

// latest picks, of the calls first seen by a time, the first that fits among
// those asked for together most recently.
func latest(calls []*call, by int64, fits func(*call) bool) *call {
	end := sort.Search(len(calls), func(i int) bool { return calls[i].firstSign().Start > by })
	var found *call
	for _, c := range slices.Backward(calls[max(0, end-pairWindow):end]) {
		if found != nil && c.firstSign() != found.firstSign() {
			break
		}
		if fits(c) {
			found = c
		}
	}
	return found
}

func idsAgree(a, b string) bool { return a == "" || b == "" || a == b }

func namesAgree(a, b string) bool { return a == "" || b == "" || relatedNames(a, b) }

// pairCalls joins requests, results and tool spans into calls.
func pairCalls(t *tree) *callIndex {
	x := indexCalls(nil)
	for _, n := range t.nodes {
		if !n.is(facts.KindModel) {
			continue
		}
		for i := range n.Prompt.Results {
			// Results followed by a user's message belong to a turn that is over.
			x.answer(&n.Prompt.Results[i], n, n.Prompt.Capture == facts.Full && n.Prompt.User.Capture == facts.Missing)
		}
		for _, request := range n.Reply.Calls {
			x.add(&call{Call: request, requester: n})
		}
		for i := range n.Reply.Results {
			x.answer(&n.Reply.Results[i], n, false)
		}
	}
	unrequested := x.execute(chainAttempts(t))
	return indexCalls(append(x.all, unrequested...))
}

// answer gives a result to its request. With no request on record, a fresh
// result stands for the call by itself.
func (x *callIndex) answer(result *facts.Result, shownIn *node, fresh bool) {
	named := result.Call
	fits := func(c *call) bool { return idsAgree(c.ID, named.ID) && namesAgree(c.Name, named.Name) }
	open := func(c *call) bool {
		return fits(c) && (c.result == nil || toolresult.Blocked(c.result.Output.Value) == toolresult.BlockWaiting && c.answerer != shownIn)
	}
	// Retries and handoffs show one result to several model calls.
	repeated := func(c *call) bool {
		return fits(c) && c.result != nil && c.answerer != shownIn && (named.ID != "" && c.ID == named.ID || c.result.Output == result.Output)
	}
	sameID, alike, sameName := x.byID[named.ID], x.byArgs[argsKey(named)], x.byName[named.Name]
	if named.Name == "" {
		sameName = x.all
	}
	c := cmp.Or(latest(sameID, shownIn.Start, open), latest(alike, shownIn.Start, open))
	if c == nil && cmp.Or(latest(sameID, shownIn.Start, repeated), latest(alike, shownIn.Start, repeated)) != nil {
		return
	}
	if c == nil {
		c = latest(sameName, shownIn.Start, func(c *call) bool { return open(c) && !argsDiffer(c.Args, named.Args) })
	}
	switch {
	case c != nil:
		c.result, c.answerer = result, shownIn
		c.Args.Improve(named.Args)
	case fresh && named.Name != "":
		x.add(&call{Call: named, result: result, answerer: shownIn})
	}
}

// chainAttempts makes a call of each tool span, joining a span that was held or
// denied to the later one that takes it up again.
func chainAttempts(t *tree) []*call {
	var chains, resumable []*call
	for _, n := range t.nodes {
		if !n.is(facts.KindTool) && !n.is(facts.KindHandoff) {
			continue
		}
		c := &call{Call: facts.Call{Name: n.Name}}
		resumable = resumable[max(0, len(resumable)-pairWindow):]
		if i := slices.IndexFunc(resumable, func(held *call) bool { return resumes(n, held) }); i >= 0 {
			c = resumable[i]
			resumable = slices.Delete(resumable, i, i+1)
		} else {
			chains = append(chains, c)
		}
		c.attempts = append(c.attempts, n)
		facts.Fill(&c.ID, n.CallID)
		if namedArgs(n.Args) || !namedArgs(c.Args) && n.Args.Capture > c.Args.Capture {
			c.Args = n.Args
		}
		if n.Block == toolresult.BlockWaiting {
			c.heldBy, c.heldAt = n, n.End
		}
		if n.Block == toolresult.BlockWaiting || n.Block == toolresult.BlockDenied || n.Output.Capture == facts.Redacted {
			resumable = append(resumable, c)
		}
	}
	return chains
}

func resumes(n *node, held *call) bool {
	last := held.attempts[len(held.attempts)-1]
	sameID := held.ID != "" && held.ID == n.CallID
	switch {
	case held.Name != n.Name || last.overlaps(n) && last.run == n.run:
		return false
	case last.Block == toolresult.BlockWaiting:
		return sameID || idsAgree(held.ID, n.CallID) && !argsDiffer(held.Args, n.Args)
	case last.Block == toolresult.BlockDenied:
		return sameID && !argsDiffer(held.Args, n.Args)
	default:
		return sameID && last.run != n.run
	}
}

// execute gives each chain of attempts to its request, by the surest sign
// first, and returns the chains that nothing requested.
func (x *callIndex) execute(chains []*call) []*call {
	spanIDs := map[string]bool{}
	for _, chain := range chains {
		spanIDs[chain.ID] = true
	}
	// A framework may give the span an id of its own making.
	idFree := func(c, chain *call) bool { return idsAgree(c.ID, chain.ID) || !spanIDs[c.ID] }
	type sign struct {
		candidates func(chain *call) []*call
		fits       func(c, chain *call) bool
	}
	named := func(chain *call) []*call { return x.byName[chain.Name] }
	everything := func(*call) []*call { return x.all }
	for _, s := range []sign{
		{func(chain *call) []*call { return x.byID[chain.ID] }, func(c, chain *call) bool { return chain.answersTo(c.Name) }},
		{func(chain *call) []*call { return x.byArgs[argsKey(chain.Call)] }, idFree},
		{named, func(c, chain *call) bool { return idFree(c, chain) && sameValues(c.Args, chain.Args) }},
		{named, idFree},
		{everything, func(c, chain *call) bool { return idFree(c, chain) && chain.answersTo(c.Name) }},
	} {
		chains = slices.DeleteFunc(chains, func(chain *call) bool {
			c := requestFor(chain, s.candidates(chain), s.fits)
			if c != nil {
				c.adopt(chain)
			}
			return c != nil
		})
	}
	return chains
}

func requestFor(chain *call, candidates []*call, fits func(c, chain *call) bool) *call {
	first := chain.attempts[0]
	free := func(c *call) bool { return len(c.attempts) == 0 && fits(c, chain) }
	// A request whose result was already shown is not waiting for this span.
	if c := latest(candidates, first.Start, func(c *call) bool {
		return c.requester != nil && (c.answerer == nil || c.answerer.index > first.index || c.answerer == c.requester) && free(c)
	}); c != nil {
		return c
	}
	// Otherwise the call shows only afterwards, in a prompt, or the clocks disagree.
	from := sort.Search(len(candidates), func(i int) bool { return candidates[i].firstSign().Start >= first.Start-clockRounding })
	if chain.ID != "" && len(candidates) == 1 && candidates[0].ID == chain.ID && free(candidates[0]) {
		return candidates[0]
	}
	for _, c := range candidates[from:min(len(candidates), from+pairWindow)] {
		if c.requester == nil && free(c) {
			return c
		}
	}
	return nil
}

// answersTo reports whether a model would have asked for the chain by this name.
func (c *call) answersTo(name string) bool {
	span := c.attempts[0]
	if span.Kind == facts.KindHandoff {
		return strings.HasPrefix(name, "transfer_to_") || strings.HasPrefix(name, "handoff") || c.ID != ""
	}
	return relatedNames(c.Name, name) || slices.Contains(span.otherNames, name)
}

// sameValues matches arguments that a span recorded without their names.
func sameValues(requested, bare facts.Text) bool {
	if !namedArgs(requested) || namedArgs(bare) || bare.Value == "" {
		return false
	}
	values := gjson.Get(requested.Value, "@values").Array()
	if len(values) == 1 && jsonvalue.Text(values[0]) == bare.Value {
		return true
	}
	return len(values) > 0 && !slices.ContainsFunc(values, func(v gjson.Result) bool { return !strings.Contains(bare.Value, v.Raw) })
}

// adopt takes a chain's attempts. What ran counts for more than what was asked.
func (c *call) adopt(chain *call) {
	c.attempts, c.heldBy, c.heldAt = chain.attempts, chain.heldBy, chain.heldAt
	c.ID = cmp.Or(chain.ID, c.ID)
	if c.Name != chain.Name {
		c.attempts[0].otherNames = append(c.attempts[0].otherNames, c.Name)
		c.Name = chain.Name
	}
	// Some instrumentations write {} where they captured nothing.
	if namedArgs(chain.Args) && (chain.Args.Value != "{}" || !namedArgs(c.Args)) {
		c.Args = chain.Args
	}
	c.Args.Improve(chain.Args)
}
