package redact

import (
	"regexp"
	"slices"
	"strings"
)

// passwordFlag is how some programs take a password. Others mean other things by the same flag.
type passwordFlag struct {
	flag string
	// The command has one of programs, and also with, before the flag.
	programs []string
	with     string
	// attached: no space comes before the value. afterUser: the value is user:password.
	attached, afterUser bool
}

var passwordFlags = []passwordFlag{
	{flag: " --user", programs: []string{"curl"}, afterUser: true},
	{flag: " -u", programs: []string{"curl"}, afterUser: true},
	{flag: " -p", programs: []string{"mysql", "mariadb"}, with: " -u", attached: true},
	{flag: " -p", programs: []string{"sshpass ", " login ", "mongo ", "mongosh ", "mongodump "}},
	{flag: " -a ", programs: []string{"redis-cli "}},
}

var portChars = setOf(digitChars + ":.")

func (f passwordFlag) verify(text string, at int) (match, bool) {
	text = window(text, at, 256)
	command := text[max(0, at-500):at]
	if !f.afterUser {
		command = command[strings.LastIndexAny(command, ";|&\n")+1:] + " "
	}
	if !strings.HasPrefix(text[at:], f.flag) || !strings.Contains(command, f.with) ||
		!slices.ContainsFunc(f.programs, func(program string) bool { return strings.Contains(command, program) }) {
		return match{}, false
	}
	start := at + len(f.flag)
	if !f.attached && start < len(text) && (text[start] == ' ' || text[start] == '=') {
		start++
	} else if !f.attached && !f.afterUser && !strings.HasSuffix(f.flag, " ") {
		return match{}, false
	}
	q := quoteAt(text, start)
	if start += q.length(); f.afterUser {
		if start = userChars.skip(text, start) + 1; start > len(text) || text[start-1] != ':' {
			return match{}, false
		}
	}
	end := bareEnd(text, start)
	value := text[start:end]
	isOther := !f.afterUser && (portChars.all(value) || value[0] == '-' || isLocation(value))
	return valueMatch(text, start, end, kindPassword), !isOther && !isStandIn(value)
}

// nextCommand is an operator of the shell, or a new line, and then a program with an argument.
var nextCommand = regexp.MustCompile("(?:(?:[;|&]+|\\\\+n) *|`|\\$\\()[a-z./][a-z0-9_./-]{1,30} ")

// beforeCommand cuts a value short of any command in it. What looked like the
// value's quote may have closed a string, and the rules must see what comes after.
func beforeCommand(text string, start, end int) int {
	if value := text[start:end]; strings.Contains(value, " ") {
		if found := nextCommand.FindStringIndex(value); found != nil {
			return max(start, backslashes.skipBack(text, start+found[0]))
		}
	}
	return end
}
