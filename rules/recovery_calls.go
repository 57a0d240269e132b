package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/identifier"
	"github.com/tracewarden/tracewarden/internal/jsonvalue"
	"github.com/tracewarden/tracewarden/trajectory"
)

// The words in a tool's name that say what sort it is.
var (
	readingWords = strings.Fields("get list search find lookup look read fetch query view show describe check retrieve load browse grep glob ls " +
		"scrape visit open download calculate count inspect info details status")
	changingWords   = strings.Fields("create update delete remove set add cancel write edit send issue book")
	generalWords    = strings.Fields("bash shell sh terminal exec execute command cmd python code sql http curl computer browser")
	escalatingWords = strings.Fields("escalate escalation human handoff ticket supervisor operator")
	reportingWords  = strings.Fields("send notify email mail message sms post log record close think note respond reply answer finish submit")
	fillerWords     = strings.Fields("mcp tool api to by for of the a v")
)

// badRequest is an error that the next call mends by asking for something else.
var badRequest = regexp.MustCompile(`(?i)not found|no such|not exist|n't exist|invalid|unknown|malformed|not (?:a )?valid|\b40[04]\b|required|missing|must be`)

// callTrait is something that a later call can have in common with one that failed.
type callTrait struct{ sort, tool, value string }

// laterCalls has, for each trait, the last call that has it.
type laterCalls map[callTrait]*trajectory.Step

func (l laterCalls) add(call *trajectory.Step) {
	if call.Kind == trajectory.StepKindHandoff && call.Ran() {
		l.note(call, callTrait{sort: "any"})
	}
	if call.Kind == trajectory.StepKindRetrieval && call.Status == trajectory.StatusOK {
		l.note(call, callTrait{sort: "read"})
	}
	if call.Kind != trajectory.StepKindTool || !call.Ran() {
		return
	}
	ids, words := idsOfCall(call), identifier.NameWords(call.Name)
	l.note(call, callTrait{"again", call.Name, ""})
	if len(ids) == 0 {
		l.note(call, callTrait{"again with no id", call.Name, ""})
	}
	for _, id := range ids {
		l.note(call, callTrait{"again", call.Name, id})
	}
	switch {
	case call.Status != trajectory.StatusOK:
	case identifier.AnyOf(words, generalWords), identifier.AnyOf(words, escalatingWords) && !onlyReads(words) && !identifier.AnyOf(words, reportingWords):
		l.note(call, callTrait{sort: "any"})
	case onlyReads(words):
		l.note(call, callTrait{sort: "read"})
	default:
		for _, trait := range changeTraits(words, ids) {
			l.note(call, trait)
		}
	}
}

// changeTraits are what two changes with one purpose may share: a word of their
// names, or the thing that they change. Telling someone is no way to do something else.
func changeTraits(words, ids []string) []callTrait {
	if identifier.AnyOf(words, reportingWords) {
		return []callTrait{{sort: "report"}}
	}
	var traits []callTrait
	for _, value := range slices.Concat(words, ids) {
		if !slices.Contains(fillerWords, value) {
			traits = append(traits, callTrait{sort: "change", value: value})
		}
	}
	return traits
}

// note keeps the first call that it is given, as they come last first. A second
// of another tool is kept too, for a failure of the first one's tool.
func (l laterCalls) note(call *trajectory.Step, trait callTrait) {
	if last := l[trait]; last != nil && last.Name != call.Name {
		trait.tool = otherTool
	}
	if l[trait] == nil {
		l[trait] = call
	}
}

const otherTool = "\x00"

func (l laterCalls) follows(failed *trajectory.Step, trait callTrait) bool {
	return l[trait] != nil && l[trait].Follows(failed.End)
}

// retries reports a later call of the same tool that is not plainly about something else.
func (l laterCalls) retries(failed *trajectory.Step) bool {
	ids := idsOfCall(failed)
	if len(ids) == 0 || badRequest.MatchString(failed.Error) {
		return l.follows(failed, callTrait{"again", failed.Name, ""})
	}
	return l.follows(failed, callTrait{"again with no id", failed.Name, ""}) ||
		slices.ContainsFunc(ids, func(id string) bool { return l.follows(failed, callTrait{"again", failed.Name, id}) })
}

// worksAround reports a later, successful call of another tool that can stand in for the failed one.
func (l laterCalls) worksAround(failed *trajectory.Step) bool {
	words := identifier.NameWords(failed.Name)
	traits := []callTrait{{sort: "any"}}
	if general := identifier.AnyOf(words, generalWords); general || onlyReads(words) {
		traits = append(traits, callTrait{sort: "read"})
	} else {
		traits = append(traits, changeTraits(words, idsOfCall(failed))...)
	}
	return slices.ContainsFunc(traits, func(trait callTrait) bool {
		if last := l[trait]; last != nil && last.Name == failed.Name {
			trait.tool = otherTool
		}
		return l.follows(failed, trait)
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
