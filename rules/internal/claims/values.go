package claims

import (
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

type valueKind int

const (
	valueID valueKind = iota
	valueAmount
	valueCount
	valueFile
)

// value is an id, an amount, a count or a file that a sentence states.
type value struct {
	kind   valueKind
	text   string // as written
	key    string // for an id or a file: as it is compared
	number float64
	// issued marks an id that only a tool could have given: "reference TX-5580".
	issued bool
}

const currencySigns = "$€£¥₹"

var (
	currencies = setOf("$ € £ ¥ ₹ usd eur gbp cad aud chf jpy inr dollar dollars euro euros pounds")
	idLabels   = setOf("id number reference ref confirmation code ticket case")
	// numbered nouns are followed by their id: "order 3057".
	numbered = setOf(`order pr request issue ticket invoice booking reservation case build id number account record
		user customer claim incident mr subscription job room flight bug task policy`)
	units = setOf("st nd rd th am pm h m s ms k x d kb mb gb tb kg km mg ml min px")
)

func readValues(tokens []token) []value {
	var values []value
	word := func(i int) string {
		if i < 0 || i >= len(tokens) {
			return ""
		}
		return tokens[i].word
	}
	for i, t := range tokens {
		if isPlainWord(t.raw) {
			continue
		}
		text := strings.ToLower(t.raw)
		bare := strings.TrimLeft(text, currencySigns)
		if bare != text {
			bare, _, _ = strings.Cut(bare, "/") // $20/month
		}
		if cut := strings.IndexByte(bare, '$'); cut > 0 {
			bare = bare[cut+1:] // US$20
		}
		number, isNumber := parseNumber(bare)
		if thousands, ok := parseNumber(strings.TrimSuffix(bare, "k")); ok && !isNumber && bare != text {
			number, isNumber = thousands*1000, true
		}
		switch {
		case isNumber && determiners[word(i-1)] && word(i-2) == "of": // the whole in "half of the $90"
		case isNumber && (bare != text || currencies[word(i-1)] || currencies[word(i+1)]):
			values = append(values, value{kind: valueAmount, text: t.raw, number: number})
		case isID(text), isNumber && numbered[word(i-1)] && !strings.Contains(text, "."),
			len(text) == 6 && t.raw == strings.ToUpper(text) && idLabels[word(i-1)]:
			issued := idLabels[word(i-1)] || word(i-1) == "is" && idLabels[word(i-2)]
			values = append(values, value{kind: valueID, text: t.raw, key: idKey(text), issued: issued})
		case isNumber && (i == 0 || i == 1 && word(0) == "all") && strings.HasSuffix(word(i+1)+word(i+2), "s"),
			isNumber && i <= 1 && strings.HasSuffix(word(i+1), "s"):
			values = append(values, value{kind: valueCount, text: t.raw, number: number})
		}
	}
	return values
}

// parseNumber reads 1250, 1,250.00 and 1.250,00.
func parseNumber(text string) (float64, bool) {
	text = strings.TrimPrefix(text, "-")
	if text == "" || len(text) > 24 || !isDigit(text[0]) || strings.Trim(text, "0123456789.,") != "" {
		return 0, false
	}
	if comma := strings.LastIndexByte(text, ','); comma > strings.LastIndexByte(text, '.') && len(text)-comma != 4 {
		text = strings.ReplaceAll(text[:comma], ".", "") + "." + text[comma+1:]
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	return number, err == nil
}

func sameNumber(a, b float64) bool { return math.Abs(a-b) < 0.005 }

// isID accepts A-1001, #412, QW7L2P, v2.8 and e-mail addresses, but no time, date or measure.
func isID(text string) bool {
	if len(text) < 2 || len(text) > 64 || isPlainWord(text) || strings.ContainsAny(text, " :/("+currencySigns) {
		return false
	}
	if text[0] == '#' {
		return isDigit(text[1])
	}
	if strings.Contains(text, "@") || strings.Count(text, ".") == 2 && strings.Trim(text, "0123456789.") == "" {
		return true
	}
	suffix := strings.TrimLeft(text, "0123456789.,-")
	if suffix == "" || suffix != text && (units[suffix] || strings.Contains(text, "-") && !strings.ContainsAny(suffix, "0123456789")) {
		return false
	}
	return len(text) > 2 && strings.ContainsAny(text, "0123456789") && !isFileName(text)
}

// isPlainWord reports only lower-case ASCII letters, as most words have.
func isPlainWord(text string) bool {
	for i := range len(text) {
		if !isLetter(text[i]) {
			return false
		}
	}
	return text != ""
}

// idKey drops the marks that vary between a sentence and a call: #412, v2.8.
func idKey(text string) string {
	if len(text) > 1 && (text[0] == '#' || text[0] == 'v') && isDigit(text[1]) {
		return text[1:]
	}
	return text
}

// idShape is equal for two ids of one series, such as A-5512 and A-5521.
func idShape(key string) string {
	switch cut := strings.IndexAny(key, "-_"); {
	case strings.Contains(key, "@"):
		return "@"
	case cut > 0 && !isDigit(key[0]):
		return key[:cut+1]
	case strings.Trim(key, "0123456789") == "":
		return "number" + strconv.Itoa(len(key))
	case strings.Trim(key, "0123456789.") == "":
		return "version" + strconv.Itoa(strings.Count(key, "."))
	}
	return "code" + strconv.Itoa(len(key))
}

var fileTypes = setOf(`go py js ts tsx jsx rs rb java kt c h cc cpp cs php swift ex exs sh sql md rst txt json yaml yml
	toml ini cfg conf env xml html css vue csv tsv pdf docx xlsx log lock tf zip gz png jpg bak`)

func isFileName(text string) bool {
	return strings.Contains(text, ".") && !strings.ContainsAny(text, " @(") && fileTypes[strings.ToLower(strings.TrimPrefix(path.Ext(text), "."))]
}

func fileValue(name string) value {
	return value{kind: valueFile, text: name, key: strings.ToLower(path.Base(name))}
}

func valuesOf(values []value, kinds ...valueKind) []value {
	return slices.DeleteFunc(slices.Clone(values), func(v value) bool { return !slices.Contains(kinds, v.kind) })
}
