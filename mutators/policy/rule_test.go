package policy

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func answer(family string, value Value) Rule { return Rule{Family: family, Op: Retarget, Value: value} }

func data(value Value, t Type) Rule {
	return Rule{Family: "value", Subject: "V", Op: Retarget, Value: value, Type: t}
}

func edit(remove, add string) Rule {
	return Rule{Family: "folder", Subject: "F", Op: Edit, Remove: strings.Fields(remove), Add: strings.Fields(add)}
}

func chance(random Random) Rule { return Rule{Family: "call", Op: Perturb, Random: &random} }

func TestValidRulesInWords(t *testing.T) {
	for want, r := range map[string]Rule{
		"the mutex m does not exist (as seen from code-9f3a11c2)": {Family: "mutex", Subject: "m", Site: "code-9f3a11c2", Op: Fail},
		"the key A is replaced by B":                              {Family: "key", Subject: "A", Op: Retarget, Value: "B"},
		`the environment variable %s is "C:\a"`:                   {Family: "variable", Subject: "%s", Op: Succeed, Value: `C:\a`},
		"the file f is empty":                                     {Family: "contents", Subject: "f", Op: Retarget},
		"delays are skipped":                                      {Family: "delay", Op: Time, Value: "0.0"},
		"delays take their full time":                             {Family: "delay", Op: Time, Value: "1"},
		"every call at sample+0x10 is delayed":                    {Family: "call", Site: "sample+0x10", Op: Perturb, Value: "delay"},

		"the keyboard is German":                          answer("keyboard", "1031"),
		"the keyboard is 0x7777":                          answer("keyboard", "0x7777"),
		`the user name is "Jürgen"`:                       answer("user", "Jürgen"),
		`the sample's folder is "%APPDATA%\a"`:            answer("start-folder", `%APPDATA%\a`),
		"the command line's arguments are empty":          answer("arguments", ""),
		`the registry value V is "1"`:                     data("1", Text),
		"the folder F lacks a":                            edit("a", ""),
		"the folder F includes a, b, c and 2 more":        edit("", "a b c d e"),
		"the folder F has b in place of a":                edit("a", "b"),
		"the folder F has a 2 times":                      edit("a", "a a"),
		"the folder F has ab split into a and b":          edit("ab", "a b"),
		"the folder F has a and b merged into ab":         edit("a b", "ab"),
		"a dynamic share of calls are perturbed (seed 0)": chance(Random{Dynamic: true}),
	} {
		assert.Equal(t, want, r.String())
		assert.NoError(t, r.Validate(), want)
	}
	assert.Equal(t, "gate Sleep@40 fail", Rule{Family: "gate", Site: "Sleep@40", Op: Fail}.String())
}

func TestInvalidRules(t *testing.T) {
	for want, r := range map[string]Rule{
		"the family is missing":         {},
		"the op is missing":             {Family: "file", Subject: "a"},
		`needs a "subject"`:             {Family: "file", Op: Fail},
		`takes no "subject"`:            {Family: "user", Subject: "a", Op: Retarget, Value: "a"},
		"is no site":                    {Family: "file", Site: "0x401000", Op: Fail},
		"says how the sample is":        {Family: "arguments", Site: "script", Op: Retarget},
		"an edit holds for all sites":   {Family: "processes", Site: "script", Op: Edit, Add: []string{"a"}},
		`"add" has an empty item`:       {Family: "processes", Op: Edit, Add: []string{""}},
		`takes no "value"`:              {Family: "file", Subject: "a", Op: Succeed, Value: "a"},
		`takes no "type"`:               {Family: "value", Subject: "a", Op: Fail, Type: Number},
		`takes no "add"`:                {Family: "file", Subject: "a", Op: Fail, Add: []string{"a"}},
		`takes no "random"`:             {Family: "file", Subject: "a", Op: Fail, Random: &Random{}},
		`"NaN" is not a factor`:         {Family: "delay", Op: Time, Value: "NaN"},
		`"1001" is not a factor`:        {Family: "delay", Op: Time, Value: "1001"},
		`unknown strategy "melt"`:       {Family: "call", Op: Perturb, Value: "melt"},
		`give either it or "value"`:     {Family: "call", Op: Perturb, Value: "error", Random: &Random{}},
		`needs a "value"`:               answer("user", ""),
		"takes at most 15":              answer("computer", "0123456789abcdef"),
		`"-1" is not a whole number`:    answer("keyboard", "-1"),
		`no file can be called ".."`:    answer("file-name", ".."),
		`no file can be called "NUL.a"`: answer("file-name", "NUL.a"),
		`"temp" must be a full path`:    answer("start-folder", "temp"),
		`"C:\a\.." must be a full path`: answer("start-folder", `C:\a\..`),
		"no folder can be called":       answer("start-folder", `C:\a"b`),
		"is not a MAC address":          answer("mac", "adapter"),
		"is not bytes":                  data("4d5", Bytes),
		`unknown type "dword"`:          data("1", "dword"),
		"lone backslash":                data("C:\temp", Text),
		"is not UTF-8":                  data("\xff", Text),
		"limit of 32768 bytes":          data(Value(strings.Repeat("a", maxString+1)), Text),
		"limit of 1024 items":           edit(strings.Repeat("a ", maxItems+1), ""),
		"an edit needs":                 edit("", ""),
		"the threshold 50 is":           chance(Random{Threshold: 50}),
		"the threshold NaN is":          chance(Random{Threshold: math.NaN()}),
		"is not an IP address":          chance(Random{Honeypot: "pot.example"}),
	} {
		assert.ErrorContains(t, r.Validate(), want)
	}
}

func TestEditsOfOneListClashOnlyOnAnItem(t *testing.T) {
	assert.NoError(t, Policy{Rules: []Rule{edit("a", ""), edit("b", ""), edit("", "c")}}.Validate())
	assert.ErrorContains(t, Policy{Rules: []Rule{edit("a", ""), edit("A", "b")}}.Validate(), "rule 2 clashes with rule 1")
}
