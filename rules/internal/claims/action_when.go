package claims

import (
	"slices"
	"strings"
)

var moments = setOf("moment moments second seconds minute")

func isElsewhen(words []string) bool {
	ago := slices.Index(words, "ago")
	return elsewhen.any(words) && (ago < 1 || !moments[words[ago-1]])
}

var days = setOf(`monday tuesday wednesday thursday friday saturday sunday january february march april month june july
	august september october november december jan feb mar apr jun jul aug sep sept oct nov dec`)

// namesDay reports "on Friday", "on 1 May" and "on the 5th".
func namesDay(words []string) bool {
	for i, w := range words[:max(0, len(words)-1)] {
		next := words[i+1 : min(i+3, len(words))]
		if last := next[len(next)-1]; w == "on" && (days.any(next) || isDigit(last[0]) && (strings.HasSuffix(last, "th") || strings.Count(last, "-") == 2)) {
			return true
		}
	}
	return false
}
