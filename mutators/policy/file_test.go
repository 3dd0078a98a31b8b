package policy

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // unless the command line gives another
	m.Run()
}

const frozenPath = "../../testdata/formats/policy-1.json"

func frozen(t testing.TB) string {
	data, err := os.ReadFile(frozenPath)
	require.NoError(t, err)
	return string(data)
}

// file puts each rule on a line of its own, the first on line 2.
func file(rules ...string) string {
	return "{\"format\": 1, \"rules\": [\n" + strings.Join(rules, ",\n") + "\n]}"
}

func TestFormat1StillOpens(t *testing.T) {
	p, err := Load(frozenPath)
	require.NoError(t, err)
	var words []string
	for _, r := range p.Rules {
		words = append(words, r.String())
	}
	assert.Equal(t, []string{
		`C:\ProgramData\R&D\größe.cfg exists`,
		`any mutex asked for at sample+0x17b8 does not exist`,
		`the keyboard is German`,
		`the registry value HKCU\Software\App\Stage is 2`,
		`the file C:\key.bin holds the bytes 4d5a90`,
		`the list of processes has outlook.exe in place of procmon.exe`,
		`delays take 0.1 times as long`,
		`the command line's arguments are "/install"`,
		`the call on 192.0.2.1:80 fails`,
		`10% of calls are perturbed intrusively (seed 7)`,
	}, words)
	written, err := p.MarshalJSON()
	require.NoError(t, err)
	assert.Equal(t, frozen(t), string(written))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := frozen(t)
	want, err := Parse([]byte(clean))
	require.NoError(t, err)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"BOM":         "\ufeff" + clean,
		"UTF-16":      wide,
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines": "\n\n" + strings.ReplaceAll(clean, "\n", "\n\n"),
		"letter case": regexp.MustCompile(`"(family|op|site|type)": ".*"|"\w+":|"error"|4d5a`).ReplaceAllStringFunc(clean, strings.ToUpper),
		"numbers":     strings.NewReplacer(`"2"`, `2`, `"0.1"`, `0.1`).Replace(clean),
		"padded site": strings.ReplaceAll(clean, "0x17b8", "0x000017b8"),
		"escapes":     strings.ReplaceAll(clean, "ö", `\u00f6`),
	} {
		got, err := Parse([]byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestErrorsNameLineAndCause(t *testing.T) {
	const good = `{"family": "mutex", "subject": "m", "op": "fail"}`
	for text, want := range map[string]string{
		"":                            "the policy is empty",
		"[]":                          `line 1: a policy has the form`,
		"null":                        `line 1: a policy has the form`,
		`{"rules": []}`:               `has no "format"`,
		`{"format": "1"}`:             `"format" must be a whole number`,
		`{"format": 0}`:               "there is no policy format 0",
		`{"format": 1}`:               `"rules" must be a list`,
		`{"format": 1, "rules": {}}`:  `"rules" must be a list`,
		`{"format": 1, "rule": []}`:   `unknown field "rule" (choose from format, rules)`,
		"{\"new\": 1,\n\"format\":2}": "line 2: the policy has format 2, and this release reads up to format 1",
		file(good) + "x":              "line 3: not valid JSON",
		file(good, ""):                "line 4: not valid JSON",
		file(good, "3"):               "line 3: rule 2: expected fields",
		strings.Repeat("[", 1<<20):    "exceeded max depth",

		file(good, `{"family": "MUTEX", "subject": "M", "op": "succeed"}`):   "line 3: rule 2 clashes with rule 1",
		file(good, "{\"family\": \"file\",\n\"path\": \"a\"}"):               `line 4: rule 2: unknown field "path" (choose from family, subject,`,
		file("{\"family\": \"user\",\n\"op\":\n\"fail\"}"):                   `line 4: rule 1: family user: unknown op "fail" (choose from retarget)`,
		file(`{"op": "fail", "OP": "succeed"}`):                              `"op" is given twice`,
		file(`{"subject": "C:\dir"}`):                                        "line 2: a lone backslash",
		file(`{"subject": "C:\users"}`):                                      "line 2: a lone backslash",
		file(`{"family": "file", "subject": "C:\temp\new", "op": "fail"}`):   "probably from a lone backslash",
		file("{\"subject\": \"gr\xf6\xdfe\"}"):                               "line 2: the text is not UTF-8",
		file(`{"family": "file", "subject": "a\u0000", "op": "fail"}`):       `"subject" holds a NUL`,
		file(`{"add": "a.exe"}`):                                             `"add" must be a list of texts`,
		file(`{"value": true}`):                                              `"value" must be text`,
		file(`{"random": {"seed": -1}}`):                                     `"seed" must be a whole number from 0`,
		file(`{"random": {"rate": 1}}`):                                      `unknown field "rate" (choose from seed,`,
		file(`{"family": "keyboard", "op": "retarget", "value": 8}`):         "8 is out of range: a real machine says 1025 to 65535",
		file(`{"family": "file-name", "op": "retarget", "value": "a\\b.c"}`): "has a path in it",
	} {
		_, err := Parse([]byte(text))
		assert.ErrorContains(t, err, want, "%.200s", text)
	}
}

func TestLoadNamesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "règles.json")
	_, err := Load(path)
	require.ErrorIs(t, err, os.ErrNotExist)
	require.NoError(t, os.WriteFile(path, []byte(file(`{"family": "flie"}`)), 0o600))
	_, err = Load(path)
	require.ErrorContains(t, err, path+`: line 2: rule 1: unknown family "flie" (choose from `)
	require.ErrorContains(t, err, " file, ")
}

func manyRules(n int) []byte {
	rules := make([]string, n)
	for i := range rules {
		rules[i] = fmt.Sprintf(`{"family": "mutex", "subject": "m%d", "op": "fail"}`, i)
	}
	return []byte(file(rules...))
}

func TestLimits(t *testing.T) {
	_, err := Load("/dev/zero")
	require.ErrorContains(t, err, "larger than the limit of 4 MiB")
	p, err := Parse(manyRules(maxRules))
	require.NoError(t, err)
	p.Rules = append(p.Rules, Rule{})
	require.ErrorIs(t, p.Validate(), errTooManyRules)
	_, err = Parse(manyRules(maxRules + 1))
	require.ErrorIs(t, err, errTooManyRules)
}

func TestJSONKeepsRulesThatTheCatalogDoesNotKnow(t *testing.T) {
	for _, want := range []Policy{{}, {Rules: []Rule{{Family: "gate", Site: "RegOpenKeyExA@403a66", Op: Retarget}}}} {
		data, err := json.Marshal(want)
		require.NoError(t, err)
		var got Policy
		require.NoError(t, json.Unmarshal(data, &got))
		assert.Equal(t, want, got)
	}
	assert.ErrorContains(t, json.Unmarshal([]byte(`{"format": 2}`), new(Policy)), "upgrade multipath")
}

func TestRoundTrip(t *testing.T) {
	name := rapid.StringMatching(`[^\x00\x08\t\n\f\r]{1,20}`)
	rule := rapid.Custom(func(t *rapid.T) Rule {
		subject, text := name.Draw(t, "subject"), name.Draw(t, "text")
		site := Site(rapid.StringMatching(`(sample\+0x[1-9a-f][0-9a-f]{0,7})?`).Draw(t, "site"))
		return rapid.SampledFrom([]Rule{
			{Family: "file", Subject: subject, Site: site, Op: Succeed},
			{Family: "contents", Subject: subject, Op: Retarget, Value: Value(text + "\r\n")},
			{Family: "value", Subject: subject, Op: Succeed, Type: Number, Value: Value(fmt.Sprint(rapid.Uint64().Draw(t, "n")))},
			{Family: "folder", Subject: subject, Op: Edit, Remove: []string{text}, Add: []string{subject, text}},
			{Family: "call", Site: site, Op: Perturb, Random: &Random{Threshold: rapid.Float64Range(0, 1).Draw(t, "share")}},
		}).Draw(t, "rule")
	})
	rapid.Check(t, func(t *rapid.T) {
		want := Policy{Rules: rapid.SliceOfNDistinct(rule, 1, 6, Rule.Slot).Draw(t, "rules")}
		data, err := want.MarshalJSON()
		require.NoError(t, err)
		got, err := Parse(data)
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(frozen(f)))
	f.Add([]byte(file(`{"Family": "start-folder", "op": "retarget", "value": "%TEMP%\\a", "random": null}`)))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse(data)
		if err != nil {
			return
		}
		written, err := p.MarshalJSON()
		require.NoError(t, err)
		again, err := Parse(written)
		require.NoError(t, err)
		require.Len(t, again.Rules, len(p.Rules))
		for i, r := range p.Rules {
			require.Equal(t, r.Key(), again.Rules[i].Key())
			require.NotEmpty(t, r.String())
		}
	})
}

// BenchmarkParse shows that time and memory grow in step with the file.
func BenchmarkParse(b *testing.B) {
	for _, n := range []int{40, 400, 4000} {
		data := manyRules(n)
		b.Run(fmt.Sprint(n, "-rules"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := Parse(data)
				require.NoError(b, err)
			}
		})
	}
}

func TestAHiddenFileHasNoContents(t *testing.T) {
	const contents = `{"family": "contents", "subject": "c:\\A", "op": "retarget", "value": "1"}`
	_, err := Parse([]byte(file(contents, `{"family": "file", "subject": "C:\\a", "op": "fail"}`)))
	assert.EqualError(t, err, "line 2: rule 1 gives contents to a file that rule 2 says does not exist, so remove one")
	_, err = Parse([]byte(file(contents, `{"family": "file", "subject": "C:\\a", "site": "sample+0x10", "op": "fail"}`)))
	assert.NoError(t, err, "other sites still find it")
}
