package operators

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cape-multipath/multipath/mutators/policy"
)

// A script's calls all have this site.
const scriptSite = "script"

var scriptConstant = regexp.MustCompile(`"([^"\r\n]*)"|'([^'\r\n]*)'|\b(\d+)\b`)

// scriptHints does for a script what the hook layer does for code: it adds the
// constants that follow the subject's name. An interpreter also compares an answer
// with its own keywords, so a compare with one of those constants outweighs all others.
func (l *literals) scriptHints(q policy.Query) []policy.Hint {
	const reach, most = 200, 3
	name := strings.Map(lowerASCII, baseName(q.Subject))
	if q.Family == "wmi-property" {
		name = name[strings.LastIndexByte(name, '.')+1:]
	}
	at := strings.Index(l.foldedScript, name)
	switch {
	case at < 0 && q.Family == "variable": // the interpreter's own
		return nil
	case at < 0 || name == "":
		return q.Hints
	}
	line := max(strings.LastIndexByte(l.script[:at], '\n')+1, at-reach) // from where quotes pair up
	var constants []policy.Hint
	for _, match := range scriptConstant.FindAllStringSubmatchIndex(l.script[line:min(at+reach, len(l.script))], -1) {
		hint := policy.Hint{Value: policy.Value(strings.Trim(l.script[line+match[0]:line+match[1]], `"'`)), Static: true}
		if match[6] >= 0 {
			hint.Type = policy.Number
		}
		// Paths and variables are the next statement's subjects.
		if line+match[0] > at && hint.Value != "" && hint.Value != "0" && !strings.ContainsAny(string(hint.Value), `%\`) && len(constants) < most {
			constants = append(constants, hint)
		}
	}
	compared := slices.DeleteFunc(slices.Clone(q.Hints), func(hint policy.Hint) bool {
		return !slices.ContainsFunc(constants, func(c policy.Hint) bool { return strings.EqualFold(string(c.Value), string(hint.Value)) })
	})
	if len(compared) == 0 {
		compared = q.Hints
	}
	return slices.Concat(compared, constants)
}

// lowerASCII keeps every offset, as strings.ToLower does not.
func lowerASCII(r rune) rune {
	if r >= 'A' && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}
