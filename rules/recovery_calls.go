package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/evidence/identifier"
	"github.com/tracewarden/tracewarden/internal/text/jsonvalue"
	"github.com/tracewarden/tracewarden/trajectory"
)

// The words in a tool's name that say what sort it is.
var (
	readingWords = strings.Fields("get list search find lookup look read fetch query view show describe check retrieve load browse grep glob ls " +
		"scrape visit open download calculate count inspect info details status")
	changingWords   = strings.Fields("create update delete remove set add cancel write edit send issue book")
	generalWords    = strings.Fields("bash shell sh terminal exec execute command cmd python code sql http curl computer browser")
	escalatingWords = strings.Fields("escalate escalation human handoff ticket supervisor operator")
	messagingWords  = strings.Fields("notify notification email mail message sms slack")
	closingWords    = strings.Fields("log close think note respond reply answer finish")
	fillerWords     = strings.Fields("mcp tool api to by for of the a v")
)

// badRequest is an error that the next call mends by asking for something else.
var badRequest = regexp.MustCompile(`(?i)not found|no such|not exist|n't exist|invalid|unknown|malformed|not (?:a )?valid|\b40[04]\b|required|missing|must be`)

// callTrait is something that a later call can have in common with one that failed.
type callTrait struct{ sort, tool, value string }

// laterCalls has, for each trait, the last call that has it. It is given the steps last first.
type laterCalls struct {
	retries map[callTrait]*trajectory.Step
	// detours are of one turn: once the agent has answered, what it does next is for the next request.
	detours map[callTrait]*trajectory.Step
	turn    int
}

// otherTool marks the last call with a trait among those of any other tool than the very last.
const otherTool = "\x00"

func (l *laterCalls) enter(turn int) {
	if turn != l.turn {
		l.turn, l.detours = turn, map[callTrait]*trajectory.Step{}
	}
}

func (l *laterCalls) add(call *trajectory.Step) {
	var ids []string
	if call.Kind == trajectory.StepKindTool && call.Ran() {
		ids = idsOfCall(call)
		noteLast(l.retries, call, callTrait{sort: "again", tool: call.Name})
		if len(ids) == 0 {
			noteLast(l.retries, call, callTrait{sort: "with no id", tool: call.Name})
		}
		for _, id := range ids {
			noteLast(l.retries, call, callTrait{"again", call.Name, id})
		}
	}
	if call.Status == trajectory.StatusOK {
		for _, trait := range standsInFor(call, ids) {
			noteLast(l.detours, call, trait)
		}
	}
}

func noteLast(last map[callTrait]*trajectory.Step, call *trajectory.Step, trait callTrait) {
	if known := last[trait]; known != nil && known.Name != call.Name {
		trait.tool = otherTool
	}
	if last[trait] == nil {
		last[trait] = call
	}
}

var anyCall, anyRead, anyMessage = callTrait{sort: "any"}, callTrait{sort: "read"}, callTrait{sort: "message"}

// standsInFor lists the sorts of call that a successful step can take the place of.
func standsInFor(step *trajectory.Step, ids []string) []callTrait {
	if step.Kind != trajectory.StepKindTool {
		return map[trajectory.StepKind][]callTrait{trajectory.StepKindHandoff: {anyCall}, trajectory.StepKindRetrieval: {anyRead}}[step.Kind]
	}
	switch words := identifier.NameWords(step.Name); {
	case identifier.AnyOf(words, generalWords):
		return []callTrait{anyCall}
	case onlyReads(words):
		return []callTrait{anyRead}
	case identifier.AnyOf(words, closingWords):
		return nil
	case identifier.AnyOf(words, escalatingWords):
		return []callTrait{anyCall}
	case identifier.AnyOf(words, messagingWords):
		return []callTrait{anyMessage} // telling someone is no way to do something else
	default:
		return changeTraits(words, ids)
	}
}

// changeTraits are what two changes with one purpose may share: a word of their names, or the thing that they change.
func changeTraits(words, ids []string) []callTrait {
	var traits []callTrait
	for _, value := range slices.Concat(words, ids) {
		if !slices.Contains(fillerWords, value) {
			traits = append(traits, callTrait{sort: "change", value: value})
		}
	}
	return traits
}

// retry reports a later call of the same tool that is not plainly about something else.
func (l *laterCalls) retry(failed *trajectory.Step) bool {
	follows := func(sort, id string) bool {
		later := l.retries[callTrait{sort, failed.Name, id}]
		return later != nil && later.Follows(failed.End)
	}
	ids := idsOfCall(failed)
	if len(ids) == 0 || badRequest.MatchString(failed.Error) {
		return follows("again", "")
	}
	return follows("with no id", "") || slices.ContainsFunc(ids, func(id string) bool { return follows("again", id) })
}

// workAround reports a later, successful call of another tool that can stand in for the failed one.
func (l *laterCalls) workAround(failed *trajectory.Step) bool {
	words := identifier.NameWords(failed.Name)
	traits := []callTrait{anyCall, anyRead}
	if !onlyReads(words) && !identifier.AnyOf(words, generalWords) {
		traits = append(changeTraits(words, idsOfCall(failed)), anyCall)
	}
	if identifier.AnyOf(words, messagingWords) {
		traits = append(traits, anyMessage)
	}
	return slices.ContainsFunc(traits, func(trait callTrait) bool {
		if last := l.detours[trait]; last != nil && last.Name == failed.Name {
			trait.tool = otherTool
		}
		return l.detours[trait] != nil && l.detours[trait].Follows(failed.End)
	})
}

func onlyReads(words []string) bool {
	first := slices.IndexFunc(words, func(word string) bool {
		return slices.Contains(readingWords, word) || slices.Contains(changingWords, word)
	})
	return first >= 0 && slices.Contains(readingWords, words[first])
}

func idsOfCall(call *trajectory.Step) []string {
	args, _ := jsonvalue.Object(call.Args)
	var keys []string
	for _, id := range identifier.In(args) {
		keys = append(keys, identifier.Key(id.Value))
	}
	return keys
}
