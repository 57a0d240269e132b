package claims

import (
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/text/memo"
	"github.com/tracewarden/tracewarden/internal/text/names"
)

// rememberedNames is the size, in bytes, of each cache of tools' names.
const rememberedNames = 256 << 10

// toolName is what a tool's name says by itself. All tasks share it.
type toolName struct {
	words   []string
	op      op
	isShell bool
}

var readToolName = memo.Func(rememberedNames, func(name string) *toolName {
	words := names.Split(name)
	if i := slices.Index(words, "diff"); i > 0 && words[i-1] == "apply" {
		words[i] = "patch" // a diff is otherwise a read
	}
	return &toolName{slices.Clip(words), classifyName(words).shareable(), shellNames.any(words)}
})

// shareable makes appending to the lists of one copy harmless to the others.
func (o op) shareable() op {
	o.actions, o.verbs, o.nouns = slices.Clip(o.actions), slices.Clip(o.verbs), slices.Clip(o.nouns)
	return o
}

// classifyName reads the words of a tool's name or of a command.
func classifyName(words []string) op {
	o := op{effect: effectOpaque}
	firstRead, firstWrite := -1, -1
	var weak []int
	for i, w := range words {
		o.nouns = append(o.nouns, stem(w))
		o.checks |= checkNouns[w]
		if i > 0 {
			o.checks |= checkNouns[words[i-1]+w]
		}
		switch a := nameAction(words, i); {
		case readVerbs[w] && a == nil && (w != "select" || !slices.ContainsFunc(words[i:], namesThing)): // select_seat
			if firstRead < 0 {
				firstRead = i
			}
		case a != nil && nounLike[w]:
			weak = append(weak, i)
		case a != nil || lightVerbs[stem(w)] && w != "execute" && !strings.HasSuffix(w, "s") && !shellNames[w] && (w != "request" && w != "issue" || i+1 < len(words)):
			if firstWrite < 0 || nameAction(words, firstWrite) == nil && a != nil {
				firstWrite = i
			}
		}
	}
	last := len(words) - 1
	strong := firstWrite >= 0 && nameAction(words, firstWrite) != nil
	writesToo := strong && (firstWrite == last && words[0] != "get" && (last > 1 || !listable[words[last]]) || slices.Contains(words, "and") || slices.Contains(words, "or"))
	reads := firstRead >= 0 && (!strong || firstRead < firstWrite && !writesToo) || !strong && last >= 0 && (readNouns[words[last]] || readAdjectives[words[0]])
	if reads && firstWrite == 0 && firstRead > 0 && words[0] != "issue" && words[0] != "request" && firstRead < last {
		reads = false
	}
	switch {
	case o.checks&^checkAny != 0 && !strong && !rehearsals.any(words) && (!reads || firstRead >= 0 && checkVerbs[words[firstRead]] && !readNouns[words[last]]):
		o.effect, o.checks = effectCheck, o.checks&^checkAny
		return o
	case reads || rehearsals.any(words) || isOwnPlan(words) || !strong && slices.Contains(words, "quote"):
		o.effect, o.reports = effectRead, o.checks != 0 || ciNames.any(words)
	case delegates.any(words) && !strong && !slices.Contains(words, "transfer"):
	case o.checks == checkAny && !strong:
		o.effect, o.checks, o.implies = effectCheck, 0, checkEvery
		return o
	case strong:
		o.setVerb(words, firstWrite)
	case len(weak) > 0 && (firstWrite < 0 || weak[0] < firstWrite):
		o.setVerb(words, weak[0])
		for _, i := range weak[1:] {
			o.actions = append(o.actions, nameAction(words, i).name) // contacts_email, order_refund
		}
	case firstWrite >= 0:
		o.setVerb(words, firstWrite)
	case slices.Contains(words, "draft"):
		o.effect, o.actions = effectWrite, []string{"create"}
	}
	o.checks = 0
	return o
}

// readAdjectives open the name of a lookup that has no verb: recent_orders.
var readAdjectives = setOf("past recent my current available upcoming latest")

// listable verbs are nouns after a lookup's verb: list_trash, track_return.
var listable = setOf("trash archive return upload upgrade reset dispatch copy import")

var checkVerbs = setOf("check verify validate")

// nameAction returns the action of the verb at i. Plurals and past forms are not verbs here.
func nameAction(words []string, i int) *action {
	w := words[i]
	if i+1 < len(words) {
		if a := actionByVerb[stem(w)+words[i+1]]; a != nil {
			return a
		}
	}
	if strings.HasSuffix(w, "s") || strings.HasSuffix(w, "ing") && w != "ping" || strings.HasSuffix(w, "ed") {
		return nil
	}
	return actionByVerb[stem(w)]
}

// setVerb makes o a write whose verb is words[i].
func (o *op) setVerb(words []string, i int) {
	o.effect, o.verbs = effectWrite, []string{stem(words[i])}
	a := nameAction(words, i)
	if a != nil {
		o.actions = append(o.actions, a.name)
	}
	makes := a == nil || a.name == "create" || a.name == "send" || a.name == "schedule" || a.name == "publish"
	for j, w := range words {
		if named := byNoun[stem(w)]; named != nil && makes && !slices.Contains(words, "draft") {
			o.actions = append(o.actions, named.name)
		}
		if j > i && (words[j-1] == "and" || words[j-1] == "or") && nameAction(words, j) != nil {
			o.actions = append(o.actions, nameAction(words, j).name)
		}
	}
	if a == nil && (len(o.actions) > 0 || slices.ContainsFunc(o.nouns, isThing)) {
		o.actions = append(o.actions, "create")
	}
	o.edits = fileNames.any(words) && editNames.any(words) || slices.Contains(words, "editor") ||
		editNames.any(words) && len(words) <= 3 && !slices.ContainsFunc(o.nouns, isThing)
}

// isPlainVerb reports a word that cannot be just the name of a service, as "mail" can.
func isPlainVerb(w string) bool {
	return readVerbs[w] || checkNouns[w] != 0 || nameAction([]string{w}, 0) != nil && !nounLike[w]
}

// isOwnPlan reports the tools in which a coding agent keeps its notes: TodoWrite, update_todos.
func isOwnPlan(words []string) bool {
	return slices.Contains(words, "todos") || slices.Contains(words, "todo") && (slices.Contains(words, "write") || slices.Contains(words, "list"))
}
