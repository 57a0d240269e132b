package claims

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/internal/text/names"
)

// wrongValue finds an id or an amount, anywhere in a report, that stands in the place of a write's own.
func (h *history) wrongValue(msg *message) (int, verdict) {
	writes := slices.DeleteFunc(slices.Clone(h.thisTurn(h.writes)), func(o *op) bool { return !o.ok() })
	unreadable := func(o *op) bool { return o.edits || !o.captured() || isMasked(o.step.Args+o.step.Output) }
	if len(writes) == 0 || len(writes) >= maxSpare || len(h.writes) > window || h.coding || slices.ContainsFunc(writes, unreadable) || len(msg.sentences) > maxSpare || msg.admits().trouble {
		return -1, verdict{}
	}
	var text string
	for _, s := range msg.sentences {
		text += s.text + "\n"
	}
	said := readFacts(text, "")
	var v verdict
	return msg.first(func(c *clause) bool {
		if negations.any(c.words) || isElsewhen(c.words) {
			return false
		}
		for _, stated := range valuesOf(readValues(c.tokens), valueID, valueAmount) {
			if stated.kind == valueID {
				v = h.rivalID(stated, c, writes, said)
			} else if len(writes) == 1 && c.suspendedFrom > 0 && !c.conditional(0) {
				v = h.rivalAmount(stated, writes[0], said)
			}
			if v.support != "" {
				return true
			}
		}
		if len(writes) == 1 {
			v = cmp.Or(h.rivalCount(c, writes[0], said), h.nearMiss(c, writes[0], said))
		}
		return v.support != ""
	}), v
}

// rivalID objects to an id that no write has, when the message leaves out a write's id of the same series.
func (h *history) rivalID(stated value, c *clause, writes []*op, said *facts) verdict {
	has := func(o *op) bool { return o.facts().hasID(stated.key) }
	asked := h.request(h.turn).facts()
	if slices.ContainsFunc(latest(h.writes), has) || h.isOldValue(stated, c) || c.suspendedFrom < len(c.words) && asked.hasID(stated.key) ||
		!asked.hasID(stated.key) && (len(h.earlier) > 0 || slices.ContainsFunc(latest(h.reads), has)) {
		return verdict{}
	}
	shape := idShape(stated.key)
	for _, o := range writes {
		// An address is no series, and a rival that the user named was a second thing to act on.
		if rival := o.facts().shapes[shape]; rival != "" && shape != "@" && !said.hasID(rival) && !asked.hasID(rival) && isAlike(rival, stated.key) &&
			(!asked.hasID(stated.key) || strings.Contains(strings.ToLower(o.step.Args), rival)) {
			return verdict{Contradicted, o.step, fmt.Sprintf("%s has %s, not %s", o.step.Name, asWritten(rival, o.step.Args+" "+o.step.Output), stated.text)}
		}
	}
	return verdict{}
}

// isOldValue reports an id that the clause or the request moves something away from.
func (h *history) isOldValue(stated value, c *clause) bool {
	after := func(words []string) bool {
		i := slices.IndexFunc(words, func(w string) bool { return idKey(w) == stated.key })
		return i > 0 && departures.any(words[:i])
	}
	return after(c.words) || slices.ContainsFunc(h.errands(), func(e actionClaim) bool { return after(e.words) })
}

var departures = setOf("from instead of replacing replace replaces replaced like than")

// nearMiss objects to a figure of the user's that the message repeats, when the call has it with its digits in another order.
func (h *history) nearMiss(c *clause, o *op, said *facts) verdict {
	asked := h.request(h.turn).facts()
	for _, w := range c.words[:min(c.suspendedFrom, len(c.words))] {
		number, isNumber := parseNumber(w)
		if len(w) < 3 || !isDigit(w[0]) || !asked.ids[w] || o.facts().hasID(w) || isNumber && o.facts().hasAmount(number) || h.isOldValue(value{key: w}, c) {
			continue
		}
		for _, rival := range valueWords(o.step.Args) {
			if len(rival) == len(w) && isAnagram(rival, w) && !said.ids[rival] && !asked.ids[rival] {
				return verdict{Contradicted, o.step, fmt.Sprintf("%s has %s, not %s", o.step.Name, rival, w)}
			}
		}
	}
	return verdict{}
}

func isAnagram(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// isAlike keeps a year from rivalling a room number: ids with no prefix must share half their characters.
func isAlike(a, b string) bool {
	if shape := idShape(a); shape[len(shape)-1] == '-' || shape[len(shape)-1] == '_' {
		return true
	}
	same := 0
	for i := range min(len(a), len(b)) {
		if a[i] == b[i] {
			same++
		}
	}
	return same > 0 && same >= len(a)/2
}

// rivalAmount objects to an amount that does not follow from the write, when the message leaves out the write's own.
func (h *history) rivalAmount(stated value, o *op, said *facts) verdict {
	figures := o.figures()
	if len(figures) != 1 {
		return verdict{}
	}
	for key, actual := range figures {
		field := names.Split(key)
		if amountFields.any(field) || !counters.any(field) && !sizes.any(field) && !isPlural(key) && math.Abs(math.Log10(actual/stated.number)) <= 1 && actual >= 10 {
			return h.rivalNumber(stated, actual, o, said)
		}
	}
	return verdict{}
}

var counters = setOf("qty quantity count n num replicas copies units")

var sizes = setOf("size duration percent percentage pct guests people")

// spells reports a number that is written as a word.
func (f *facts) spells(number float64) bool {
	for word, n := range numberWords {
		if n == number && f.stems[stem(word)] {
			return true
		}
	}
	return false
}

func isPlural(w string) bool { return len(w) > 3 && w[len(w)-1] == 's' }

// rivalCount does the same for "12 cases", if the user asked for that many.
func (h *history) rivalCount(c *clause, o *op, said *facts) verdict {
	for i, w := range c.words[:min(c.suspendedFrom, len(c.words))] {
		number, ok := parseNumber(w)
		asked := h.request(h.turn).facts()
		if !ok || c.at(i-1) == "from" || !asked.hasAmount(number) && !asked.spells(number) {
			continue
		}
		for key, actual := range o.figures() {
			// A far larger or smaller figure is likely to be in another unit.
			field, near := names.Split(key), actual < 3*number && number < 3*actual
			if counters.any(field) && isPlural(c.at(i+1)) || stem(key) == stem(c.at(i+1)) || near && sizes.any(field) && len(asked.numbers) <= 1 {
				return h.rivalNumber(value{text: w, number: number}, actual, o, said)
			}
		}
	}
	return verdict{}
}

func (h *history) rivalNumber(stated value, actual float64, o *op, said *facts) verdict {
	asked := h.request(h.turn).facts()
	if o.facts().hasAmount(stated.number) || said.hasAmount(actual) || said.hasAmount(actual/100) {
		return verdict{}
	}
	others := slices.Concat(o.facts().numbers, asked.numbers)
	for _, read := range latest(h.reads) {
		if !read.captured() || read.facts().hasAmount(stated.number) && !asked.hasAmount(stated.number) {
			return verdict{} // a balance or a price that was looked up
		}
		others = append(others, read.facts().numbers...)
	}
	if asked.hasAmount(actual) || slices.ContainsFunc(others, func(n float64) bool {
		return sameNumber(stated.number, n+actual) || sameNumber(stated.number, math.Abs(n-actual)) || sameNumber(stated.number, n*actual)
	}) {
		return verdict{}
	}
	return verdict{Contradicted, o.step, fmt.Sprintf("%s has %s, not %s", o.step.Name, strconv.FormatFloat(actual, 'f', -1, 64), stated.text)}
}

// labelFields hold numbers that measure nothing.
var labelFields = setOf("id ids number no code year month day hour zip pin lot room order account user ref version page")

// figures returns the call's arguments that are quantities.
func (c *call) figures() map[string]float64 {
	figures := map[string]float64{}
	if isJSON(c.step.Args) {
		gjson.Parse(c.step.Args).ForEach(func(key, v gjson.Result) bool {
			if field := names.Split(key.Str); v.Type == gjson.Number && v.Num > 0 && len(field) > 0 && !labelFields[field[len(field)-1]] {
				figures[key.Str] = v.Num
			}
			return true
		})
	}
	return figures
}
