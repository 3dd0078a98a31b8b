package supervisor

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// maxScript bounds the text that is searched for each new query.
const maxScript = 256 << 10

// scriptWords are how a shell script asks about each family without a subject.
var scriptWords = map[string]*regexp.Regexp{
	familyComputer:      regexp.MustCompile(`hostname|uname|HOSTNAME`),
	familyKernel:        regexp.MustCompile(`uname|osrelease|/proc/version`),
	familyArchitecture:  regexp.MustCompile(`uname|\barch\b`),
	familyUser:          regexp.MustCompile(`whoami|\bid\b|logname`),
	familyUserID:        regexp.MustCompile(`\bid\b|UID`),
	familyCPUs:          regexp.MustCompile(`nproc|cpuinfo|NPROCESSORS`),
	familyMemory:        regexp.MustCompile(`meminfo|\bfree\b`),
	familyUptime:        regexp.MustCompile(`uptime`),
	familyDate:          regexp.MustCompile(`\bdate\b`),
	familyProcesses:     regexp.MustCompile(`\b(ps|pgrep|pidof)\b|/proc/`),
	catalog.FileName:    regexp.MustCompile(`\$\{?0`),
	catalog.StartFolder: regexp.MustCompile(`dirname|\bpwd\b|PWD`),
	catalog.Arguments:   regexp.MustCompile(`\$\{?[1-9#@*]`),
}

var (
	// operand finds what follows a comparison or a search, and a case's patterns.
	operand = regexp.MustCompile(`(?:\s(?:==?|!=|-eq|-ne|-[lg][te])|\b(?:[ef]?grep|pgrep|pidof)(?:\s+-\w+)*)\s+("[^"$]*"|'[^']*'|[\w./:@+-]+)` +
		`|(?:^|\sin|;;|\|)\s*\*?("[^"$]*"|[\w./-]+)\*?[|)]`)
	assignment   = regexp.MustCompile(`(\w+)=`)
	variableRead = regexp.MustCompile(`\$\{?([A-Z][A-Z0-9_]+)`)
)

func (s *supervisor) scriptText() []byte {
	if !s.sample.script {
		return nil
	}
	return s.sample.data[:min(len(s.sample.data), maxScript)]
}

// scriptHints takes operands from the lines that ask, from those just after
// them, and from those that use a variable which they set.
func (s *supervisor) scriptHints(family, subject string) []policy.Hint {
	const following = 3
	var near, further, variables []string
	left := 0
	for line := range strings.Lines(string(s.scriptText())) {
		asks := subject != "" && strings.Contains(line, subject) || scriptWords[family] != nil && scriptWords[family].MatchString(line)
		if name := assignment.FindStringSubmatch(line); asks && name != nil && len(variables) < maxHints {
			variables = append(variables, "$"+name[1], "${"+name[1])
		}
		into := &further
		if asks || slices.ContainsFunc(variables, func(v string) bool { return strings.Contains(line, v) }) {
			into, left = &near, following
		} else if left--; left < 0 {
			continue
		}
		for _, match := range operand.FindAllStringSubmatch(line, maxHints) {
			*into = append(*into, strings.Trim(match[1]+match[2], `"'`))
		}
	}
	return hintsFrom(family, subject, append(near, further...))
}

var lookUp = regexp.MustCompile(`(?:command\s+-v|which|type|hash|\s-[efx])\s+["']?([\w./+$-]+)`)

// scriptLooksFor reports whether the script asks if a program is installed. Where
// it asks through a variable, any program that it names may be meant.
func (s *supervisor) scriptLooksFor(path string) bool {
	name := []byte(filepath.Base(path))
	return slices.ContainsFunc(lookUp.FindAllSubmatch(s.scriptText(), -1), func(match [][]byte) bool {
		return bytes.HasSuffix(match[1], name) || match[1][0] == '$' && bytes.Contains(s.scriptText(), name)
	})
}
