package claims

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tracewarden/tracewarden/internal/text/names"
)

func classifyHTTP(method, address string) op {
	verb, writes := httpActions[strings.ToUpper(method)]
	if parsed, err := url.Parse(address); err == nil {
		address = parsed.Path
	}
	words := names.Split(address)
	if !writes {
		return op{effect: effectRead, reports: ciNames.any(words), probes: true}
	}
	if n := len(words); verb == "create" && n > 0 {
		// POST /orders/7/cancel and POST /search name their own verb.
		if o := classifyName(words[n-1:]); o.effect == effectRead {
			return o
		} else if len(o.actions) > 0 {
			o.nouns = classifyName(words).nouns
			return o
		}
		if !slices.ContainsFunc(words, func(w string) bool { return isThing(stem(w)) || byNoun[stem(w)] != nil }) {
			return op{effect: effectOpaque}
		}
	}
	o := op{nouns: classifyName(words).nouns}
	o.setVerb(append([]string{verb}, words...), 0)
	if verb == "create" {
		o.actions = append(o.actions, "update") // many APIs POST their changes
	}
	if n := len(words); verb == "update" && n > 0 && nameAction(words, n-1) != nil {
		o.actions = append(o.actions, nameAction(words, n-1).name)
	}
	return o
}

// classifySQL returns nil for text that is not SQL or GraphQL.
func classifySQL(query string) []op {
	var ops []op
	for statement := range strings.SplitSeq(ends(query), ";") {
		words := names.Split(statement[:min(len(statement), maxPhrase)])
		if len(words) < 2 {
			continue
		}
		verb := words[0]
		if i := slices.IndexFunc(words, func(w string) bool { return sqlActions[w] != "" }); verb == "with" && i >= 0 {
			verb = words[i]
		}
		switch {
		case verb == "mutation":
			ops = append(ops, classifyName(words[1:min(len(words), 4)]))
		case sqlActions[verb] != "":
			o := op{nouns: classifyName(words[1:min(len(words), 6)]).nouns}
			o.setVerb(append([]string{sqlActions[verb]}, words[1:min(len(words), 3)]...), 0)
			ops = append(ops, o)
		case verb == "select" && calledWrite(statement).effect == effectWrite:
			ops = append(ops, calledWrite(statement))
		case sqlReads[verb] || verb == "with":
			ops = append(ops, op{effect: effectRead})
		case verb == "call" || verb == "exec":
			ops = append(ops, op{effect: effectOpaque})
		}
	}
	return ops
}

var selectedFunction = regexp.MustCompile(`(?i)^\s*select\s+(\w+_\w+)\(`)

// calledWrite reads the name in SELECT pg_terminate_backend(7) as it would a tool's.
func calledWrite(statement string) op {
	if m := selectedFunction.FindStringSubmatch(statement); m != nil {
		return classifyName(names.Split(m[1]))
	}
	return op{}
}

func classifyCurl(args []string) op {
	method, address := "", ""
	for i, arg := range args {
		switch {
		case (arg == "-X" || arg == "--request" || arg == "-sX") && i+1 < len(args):
			method = args[i+1]
		case strings.HasPrefix(arg, "-X"):
			method = arg[2:]
		case method == "" && (arg == "-d" || arg == "-F" || arg == "--json" || strings.HasPrefix(arg, "--data")):
			method = "POST"
		case address == "" && strings.Contains(arg, "/") && !strings.ContainsAny(arg, " {"):
			address = arg
		}
	}
	return classifyHTTP(method, address)
}

var (
	codeWrites = regexp.MustCompile(`open\([^)]*["'][wa]b?\+?["']|write_text\(|writeFile|\.writelines\(`)
	codeActs   = regexp.MustCompile(`subprocess|os\.(?:system|remove|unlink)|shutil|requests\.|httpx|urllib|smtplib|fetch\(|boto3|\.execute\(|client\.|child_process`)
	codeTests  = regexp.MustCompile(`pytest|unittest|testthat|(?:::|Pkg\.)test\(`)
	codePrints = regexp.MustCompile(`^\s*(?:print|console\.log|puts)\s*\(?\s*["'][^\n;]*\s*$`)
)

// classifyCode reads a program that the agent passed to an interpreter.
func classifyCode(code string) op {
	switch code = ends(code); {
	case codePrints.MatchString(code):
		return op{}
	case codeWrites.MatchString(code):
		return op{effect: effectWrite, actions: []string{"create", "update"}, edits: true}
	case codeTests.MatchString(code):
		return op{effect: effectCheck, implies: checkTests}
	case codeActs.MatchString(code):
		return op{effect: effectOpaque}
	}
	return op{effect: effectScript}
}
