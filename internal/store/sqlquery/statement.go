package sqlquery

import (
	"regexp"
	"slices"
	"strings"
)

// statement is a query without its FORMAT clause and its closing semicolon.
type statement struct {
	text     string
	format   string
	isSelect bool
}

// lexeme matches a comment (as group 1) or a token: something quoted, a word,
// or any other character.
var lexeme = regexp.MustCompile(`(?s)((?:--|//|#[ !])[^\n]*|/\*.*?\*/)` +
	`|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`(?:[^`\\\\]|\\\\.)*`" + `|\$\$.*?\$\$|\w+|\S`)

type token struct {
	upper      string
	start, end int
}

func parseStatement(query string) statement {
	query = strings.TrimPrefix(query, "\ufeff")
	var tokens []token
	for _, m := range lexeme.FindAllStringSubmatchIndex(query, -1) {
		if isComment := m[2] >= 0; !isComment {
			tokens = append(tokens, token{strings.ToUpper(query[m[0]:m[1]]), m[0], m[1]})
		}
	}
	for len(tokens) > 0 && tokens[len(tokens)-1].upper == ";" {
		tokens = tokens[:len(tokens)-1]
	}
	if len(tokens) == 0 {
		return statement{}
	}
	s := statement{
		text:     query[:tokens[len(tokens)-1].end],
		isSelect: slices.Contains([]string{"SELECT", "WITH", "FROM", "("}, tokens[0].upper),
	}
	for i := 1; i+1 < len(tokens); i++ {
		if isFormatClause(tokens, i) {
			name := tokens[i+1]
			s.format = query[name.start:name.end]
			s.text = s.text[:tokens[i-1].end] + s.text[name.end:]
			break
		}
	}
	return s
}

// isFormatClause tells the clause, which only SETTINGS may follow, from a
// column or table that is called format.
func isFormatClause(tokens []token, i int) bool {
	before, name := tokens[i-1].upper, tokens[i+1].upper
	return tokens[i].upper == "FORMAT" && formatName.MatchString(name) &&
		(i+2 == len(tokens) || tokens[i+2].upper == "SETTINGS") &&
		!slices.Contains([]string{"ASC", "DESC"}, name) &&
		!slices.Contains([]string{"SELECT", "DISTINCT", "FROM", "BY", "AS", ",", "."}, before)
}
