package claims

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/text/jsonvalue"
	"github.com/tracewarden/tracewarden/internal/text/names"
)

// facts is what a call's arguments and result say.
type facts struct {
	stems wordSet
	// ids holds every word that has a digit, an @ or a dot, and shapes one id of each shape.
	ids    wordSet
	shapes map[string]string
	// numbers are all of them. Amounts and counts are those whose field says so.
	numbers, amounts, counts []float64
	// granted is the amount that a result says was refunded or credited, if it names one.
	granted float64
	// totals sums each amount field over a result's list entries.
	totals map[string]float64
	// measures holds the arguments that are named for their unit: "hours": 8.
	measures map[string]float64
	// done lists the actions that are shown as having happened, and named those that are only mentioned.
	done, named wordSet
	settled     bool // something is "completed", "confirmed" or the like
	ledger      bool // the result lists payments, each with its amount
	// pending and idle quote a result that says "not yet" or "nothing changed".
	pending, idle string
	// wanted is the status that the arguments ask for.
	wanted string
	// refusal is a status such as "declined", and complaint the words that make it one.
	refusal, complaint string
	// denial quotes a field such as "entered": false, which is a refusal if a reason follows.
	denial string
}

var (
	amountFields = setOf("amount amt delta tip tax shipping subtotal total value price sum cost fee refund refunded credit credited charged charge paid cents usd eur limit budget salary fare")
	grantFields  = setOf("refunded credited")
	countFields  = setOf("affected deleted removed updated modified inserted archived sent rowcount count changed")
	statusFields = setOf("status state result outcome")
	unfinished   = setOf("pending awaiting waiting requires required needs draft drafted held hold review unconfirmed waitlisted waitlist")
	refused      = setOf("declined rejected denied failed bounced undelivered unsent expired aborted timeout blocked skipped unchanged noop ignored undeliverable ineligible unavailable error failure jammed offline unreachable unauthorized forbidden invalid conflict")
	settledWords = setOf("completed complete succeeded success successful confirmed issued processed approved settled live posted done")
)

// maxPhrase is the longest plain result that is read as a statement about the call.
const maxPhrase = 2000

// maxDepth bounds the walk through nested JSON.
const maxDepth = 12

func readFacts(args, output string) *facts {
	f := &facts{stems: wordSet{}, ids: wordSet{}, shapes: map[string]string{}, totals: map[string]float64{}, measures: map[string]float64{}, done: wordSet{}, named: wordSet{}}
	f.read(args, false)
	clear(f.totals) // a result usually repeats the arguments
	f.read(output, true)
	sum := 0.0
	for _, total := range f.totals {
		f.numbers, sum = append(f.numbers, total), sum+total
	}
	if len(f.totals) > 1 {
		f.numbers = append(f.numbers, sum) // subtotal, tax and tip
	}
	if len(f.counts) > 0 && len(f.amounts) > 0 {
		f.numbers = append(f.numbers, f.counts[0]*f.amounts[0]) // a quantity at a unit price
	}
	return f
}

func (f *facts) read(text string, result bool) {
	if text = ends(text); isJSON(text) {
		f.walk("", gjson.Parse(text), 0, result)
	} else {
		f.readText(text, true)
		f.readOutcome(text, result)
		if result {
			f.readRefusal(text)
		}
	}
}

func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (text[0] == '{' || text[0] == '[') && jsonvalue.Valid(text)
}

func (f *facts) walk(key string, node gjson.Result, depth int, result bool) {
	field := names.Split(key)
	if !isEmpty(node) {
		f.readWords(field, true)
	}
	switch {
	case node.IsObject() || node.IsArray():
		f.ledger = f.ledger || result && len(field) > 0 && byNoun[stem(field[0])] == actionByName["pay"] && (node.Get("amount").Exists() || node.Get("0.amount").Exists())
		if depth < maxDepth {
			node.ForEach(func(k, child gjson.Result) bool {
				name := key
				if k.Type == gjson.String {
					name = k.Str
				}
				f.walk(name, child, depth+1, result)
				return true
			})
		}
	case node.Type == gjson.String && isJSON(node.Str):
		f.walk(key, gjson.Parse(node.Str), depth+1, result)
	default:
		f.readText(node.String(), node.Type == gjson.String && !slices.Contains(field, "subject"))
		f.readField(key, field, node, result, result && depth <= 2)
	}
}

func isEmpty(node gjson.Result) bool {
	return node.Type == gjson.Null || node.Type == gjson.False || slices.Contains([]string{"0", `""`, "[]", "{}"}, node.Raw)
}

// readField notes amounts, counts and, near the top of a result, its outcome.
func (f *facts) readField(key string, field []string, node gjson.Result, result, outcome bool) {
	text := node.String()
	if number, ok := parseNumber(strings.TrimLeft(text, currencySigns)); ok {
		if amountFields.any(field) {
			f.amounts = append(f.amounts, number)
			f.totals[key] += number
			if outcome && grantFields.any(field) && len(field) <= 2 {
				f.granted += number
			}
			if text[0] == '-' {
				f.named["refund"] = true
				f.totals["-"+key] += number
			}
		}
		if outcome && countFields.any(field) || key == "qty" || key == "quantity" {
			f.counts = append(f.counts, number)
		}
		if !result && len(field) > 0 && strings.HasSuffix(key, "s") {
			f.measures[stem(field[len(field)-1])] = number
		}
	}
	quote := key + " is " + excerpt(text)
	switch words := names.Split(text[:min(len(text), 40)]); {
	case node.Type == gjson.True && (slices.Contains(field, "dry") || slices.Contains(field, "dryrun")):
		f.idle = quote
	case !outcome:
		f.readSwitch(field, node, result)
		if !result && statusFields.any(field) {
			f.wanted = text
		}
	case statusFields.any(field) && len(words) <= 3 && unfinished.any(words),
		node.Type == gjson.True && unfinished.any(field) && slices.Contains(field, "approval"):
		if text != f.wanted {
			f.pending = quote
		}
	case statusFields.any(field) && len(words) <= 3 && (refused.any(words) || slices.Contains(words, "not")):
		f.refusal, f.complaint = text, text
	case node.Type == gjson.False && verdictFields[key], isHTTPFailure(key, node), isExitFailure(key, node), isErrorField(field) && !isEmpty(node) && !noError[strings.ToLower(text)]:
		f.refusal, f.complaint = quote, quote
	case node.Type == gjson.String && f.denial != "" && (key == "reason" || key == "why"):
		f.refusal, f.complaint = f.denial, f.denial
	case node.Type == gjson.String:
		f.readOutcome(text, true)
		if remarkFields[key] {
			f.readRefusal(text)
		}
	case node.Raw == "0" || node.Raw == "false":
		if node.Type == gjson.False && len(field) == 1 && isPast(key) {
			f.denial = quote
		}
		for _, w := range field {
			if w == "affected" || w == "rowcount" || w == "matched" {
				f.idle = quote
			} else if a := actionByVerb[stem(w)]; a != nil && isPast(w) && (len(field) == 1 || countFields.any(field[1:])) {
				f.named["not "+a.name] = true
			}
		}
	}
}

// readSwitch notes a second effect that an argument turns on: "notify": true.
func (f *facts) readSwitch(field []string, node gjson.Result, result bool) {
	if result || len(field) == 0 || node.Type != gjson.True && node.Str != "all" {
		return
	}
	if a := actionByVerb[stem(field[0])]; a != nil {
		f.done[a.name] = true
	}
}

func (f *facts) readText(text string, states bool) {
	var last string
	for w := range strings.FieldsFuncSeq(text, func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("-_.,@$€£", r) }) {
		if isPlainWord(w) {
			f.readWords([]string{w}, states && !negations[last] && last != "be")
			last = w
			continue
		}
		w = strings.Trim(w, "-_.,")
		lower := strings.ToLower(w)
		bare := strings.TrimLeft(lower, currencySigns)
		if number, ok := parseNumber(bare); ok {
			f.numbers = append(f.numbers, math.Abs(number))
			if bare != lower || last == "amount" {
				f.amounts = append(f.amounts, number)
			}
			if last == "delete" || last == "update" || countFields[last] {
				f.counts = append(f.counts, number)
			}
		} else {
			f.readWords(names.Split(w), states && !negations[last] && last != "be")
		}
		if strings.ContainsAny(lower, "0123456789@.") || len(w) == 6 && w == strings.ToUpper(w) {
			for part := range strings.SplitSeq(lower, ",") {
				f.addID(idKey(part))
			}
		}
		last = lower
	}
}

func (f *facts) addID(key string) {
	if key == "" {
		return
	}
	f.ids[key] = true
	if shape := idShape(key); f.shapes[shape] == "" {
		f.shapes[shape] = key
	}
	// "order 3057" may be ORD-3057 in a call, and v2.8 may be web-v2.8.
	if cut := strings.LastIndexAny(key, "-_"); cut >= 0 {
		f.ids[idKey(key[cut+1:])] = true
	}
}

func (f *facts) readWords(words []string, states bool) {
	states = states && !negations.any(words)
	for _, w := range words {
		s := stem(w)
		f.stems[s] = true
		if !states {
			continue
		}
		f.settled = f.settled || settledWords[w]
		if a := actionByVerb[s]; a != nil && isPast(w) {
			f.done[a.name] = true
		}
		if a := byNoun[s]; a != nil {
			f.named[a.name] = true
		}
	}
}

// hasID also accepts a short commit hash, and an id written with another prefix.
func (f *facts) hasID(key string) bool {
	if f.ids[key] {
		return true
	}
	if cut := strings.LastIndexAny(key, "-_"); cut > 0 && f.shapes[idShape(key)] == "" && f.ids[key[cut+1:]] {
		return true
	}
	return len(key) >= 7 && strings.HasPrefix(f.shapes["code40"], key)
}

// hasAmount also accepts the amount in cents.
func (f *facts) hasAmount(amount float64) bool {
	return slices.ContainsFunc(f.numbers, func(n float64) bool { return sameNumber(n, amount) || sameNumber(n, amount*100) })
}
