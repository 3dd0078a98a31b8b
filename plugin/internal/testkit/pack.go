package testkit

import (
	"bytes"
	"debug/pe"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

var packLine = regexp.MustCompile(`(?m)^// pack: (\S+)$`)

// pack encrypts, in place, the section that a line "// pack: NAME" of the source
// names. The program decrypts it as testdata/specimens/packed.c does.
func pack(t testing.TB, source, program []byte) {
	t.Helper()
	match := packLine.FindSubmatch(source)
	if match == nil {
		return
	}
	file, err := pe.NewFile(bytes.NewReader(program))
	require.NoError(t, err)
	section := file.Section(string(match[1]))
	require.NotNil(t, section)
	var key byte
	for i := range section.VirtualSize {
		key = key*5 + 59
		program[section.Offset+i] ^= key
	}
}
