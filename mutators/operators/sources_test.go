package operators

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func saved(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestDictionary(t *testing.T) {
	const clean = "# ours\n\nUser: Jürgen\nkeyboard:0x41f\n  teller.exe \nC:\\Bank\nhttp://bank.example\n*: Note: paid\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	want := []string{"User: Jürgen", "keyboard:0x41f", "teller.exe", `C:\Bank`, "http://bank.example", "*: Note: paid"}
	for _, text := range []string{clean, "\ufeff" + clean, wide, strings.ReplaceAll(clean, "\n", "\r\n")} {
		entries, err := LoadDictionary(saved(t, "wörter.txt", text))
		require.NoError(t, err)
		assert.Equal(t, want, entries)
	}

	m := New(Sources{Dictionary: want})
	users := words(offered(t, m, query("user", "", "john")))
	assert.Contains(t, users, `the user name is "Jürgen"`)
	assert.NotContains(t, users, `the user name is "teller.exe"`)
	assert.NotContains(t, words(offered(t, m, query("computer", "", "pc"))), `the computer name is "Jürgen"`)
	assert.Contains(t, words(offered(t, m, query("keyboard", "", "0x409"))), "the keyboard is 0x41f")
	assert.Contains(t, words(offered(t, m, list("processes", "", "", "a.exe"))), "the list of processes includes teller.exe")
	assert.Contains(t, words(offered(t, m, query("start-folder", "", `C:\a`))), `the sample's folder is "C:\Bank"`)
	assert.Contains(t, words(offered(t, m, query("contents", "f", ""))), `the file f holds "Note: paid"`)
}

func TestDictionaryErrors(t *testing.T) {
	for line, want := range map[string]string{
		"usr: bob":     `unknown family "usr"`,
		"user:":        "no value follows",
		"keyboard: 8":  "8 is out of range",
		"call: error":  "family call takes no values",
		"J\xfcrgen":    `"J\xfcrgen" is not UTF-8`,
		"file-name: /": `the file name "/" has a path in it`,
	} {
		path := saved(t, "words.txt", "good\r\n"+line)
		_, err := LoadDictionary(path)
		assert.ErrorContains(t, err, path+": line 2: "+want)
	}
	_, err := LoadDictionary("/dev/zero")
	assert.ErrorContains(t, err, "larger than the limit of 1 MiB")
}

func TestStringsOfACompiledProgram(t *testing.T) {
	const compiler = "x86_64-w64-mingw32-gcc"
	if _, err := exec.LookPath(compiler); err != nil && os.Getenv("CI") == "" {
		t.Skip("needs " + compiler)
	}
	source := saved(t, "a.c", `int puts(const char *); int _putws(const unsigned short *);
		int main(void) {
			puts("mvogel"); _putws(L"teller.exe"); puts("-k"); puts("Global\\9f3a11c2e7");
			puts("LICENCE"); puts("gold");
		}`)
	output, err := exec.Command(compiler, "-o", source+".exe", source).CombinedOutput()
	require.NoError(t, err, "%s", output)
	sample, err := os.ReadFile(source + ".exe")
	require.NoError(t, err)
	m := New(Sources{Sample: sample})

	users := words(offered(t, m, query("user", "", "john")))
	assert.Contains(t, users, `the user name is "mvogel"`)
	assert.NotRegexp(t, `GetLastError|Sleep|malloc|text|rdata|KERNEL32|Mingw`, strings.Join(users, "\n"))
	assert.Contains(t, words(offered(t, m, list("processes", "", "", "a.exe"))), "the list of processes includes teller.exe")
	assert.Equal(t, `the command line's arguments are "-k"`, words(offered(t, m, query("arguments", "", "")))[3], "after the stock")
	variables := words(offered(t, m, query("variable", "LICENCE", "")))
	assert.Contains(t, variables[:5], `the environment variable LICENCE is "gold"`, "the string after the subject")
	mutexes := words(offered(t, m, query("mutex", `Global\9f3a11c2e7`, "")))
	assert.Equal(t, `the mutex Global\9f3a11c2e7 exists`, mutexes[0], "a name in the file only looks random")
}

func TestStringsOfAScript(t *testing.T) {
	m := New(Sources{Sample: []byte("@echo off\r\nif \"%1\"==\"/deploy\" goto run\r\n")})
	assert.Equal(t, `the command line's arguments are "/deploy"`, words(offered(t, m, query("arguments", "", "")))[3], "after the stock")
}

func FuzzLiterals(f *testing.F) {
	f.Add([]byte("one\x00t\x00w\x00o\x00\x00\x00"))
	f.Add([]byte("\x7fELF\x02\x01\x01" + strings.Repeat("\x00", 13) + "\x01" + strings.Repeat("\x00", 200)))
	f.Add([]byte("MZ" + strings.Repeat("\x00", 58) + "\x40\x00\x00\x00PE\x00\x00\x4c\x01\x01" + strings.Repeat("\x00", 200)))
	f.Fuzz(func(t *testing.T, sample []byte) {
		for _, text := range readLiterals(sample).texts {
			require.NotEmpty(t, text)
			require.LessOrEqual(t, len(text), maxLength)
		}
	})
}

// BenchmarkOffer times one query about a sample that is full of strings.
func BenchmarkOffer(b *testing.B) {
	var sample []byte
	for i := range 2 * maxStrings {
		sample = fmt.Appendf(sample, "word%d\x00", i)
	}
	m := New(Sources{Sample: sample})
	for _, family := range []string{"file", "value", "folder"} {
		q := query(family, `C:\absent`, "")
		offered(b, m, q)
		b.Run(family, func(b *testing.B) {
			for b.Loop() {
				offered(b, m, q)
			}
		})
	}
}
