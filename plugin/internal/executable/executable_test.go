package executable

import (
	"bytes"
	"encoding/binary"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/plugin/internal/runner"
	"github.com/cape-multipath/multipath/plugin/internal/testkit"
)

const (
	program = "testdata/probes/local_echo.c"
	library = "testdata/probes/local_library.c"
)

func elfFile(t testing.TB) []byte {
	data, err := os.ReadFile("/bin/true")
	require.NoError(t, err)
	return data
}

func TestIdentify(t *testing.T) {
	for _, bits := range []int{32, 64} {
		exe := testkit.Specimen(t, program, bits)
		exe.Name = "headers-win.bat"
		info, err := Identify(exe)
		require.NoError(t, err)
		assert.Equal(t, Info{Kind: EXE, Bits: bits, Libraries: []string{"kernel32.dll", "msvcrt.dll"}}, info)

		info, err = Identify(testkit.Specimen(t, library, bits))
		require.NoError(t, err)
		assert.Equal(t, DLL, info.Kind)
		assert.EqualValues(t, 1, info.FirstOrdinal)
	}
	for name, want := range map[string]Kind{"a.bat": Batch, "A.CMD": Batch, "a.js": Script, "a.Vbs": Script} {
		info, err := Identify(runner.Sample{Name: name, Data: []byte("text")})
		require.NoError(t, err)
		assert.Equal(t, want, info.Kind, name)
	}
	info, err := Identify(runner.Sample{Data: elfFile(t)})
	require.NoError(t, err)
	assert.Equal(t, ELF, info.Kind)
}

func TestNoProgram(t *testing.T) {
	exe, elf := testkit.Specimen(t, program, 64).Data, elfFile(t)
	header := int(binary.LittleEndian.Uint32(exe[headerPointerOffset:]))
	patched := func(data []byte, at int, with ...byte) []byte {
		data = bytes.Clone(data)
		copy(data[at:], with)
		return data
	}
	for cause, data := range map[string][]byte{
		"it is empty":                    nil,
		"no PE or ELF header":            []byte("%PDF-1.7"),
		"PE headers are cut short":       exe[:header+40],
		"a section lies past the end":    exe[:len(exe)/2],
		"a DOS header, but no PE header": patched(exe, header, 'N', 'E'),
		"machine type 0xaa64":            patched(exe, header+4, 0x64, 0xaa),
		"it is a driver":                 patched(exe, header+24+68, 1),
		"ELF header is cut short":        elf[:30],
		"program headers are missing":    elf[:100],
		"EM_AARCH64":                     patched(elf, 18, 183),
		"no entry point":                 patched(elf, 24, 0, 0, 0, 0),
		"ET_CORE":                        patched(elf, 16, 4),
	} {
		_, err := Identify(runner.Sample{Name: "a.exe", Data: data})
		assert.ErrorContains(t, err, "is no program", cause)
		assert.ErrorContains(t, err, cause)
	}
}

func FuzzIdentify(f *testing.F) {
	f.Add(testkit.Specimen(f, program, 32).Data)
	f.Add(testkit.Specimen(f, library, 64).Data)
	f.Add(elfFile(f)[:1024])
	f.Fuzz(func(t *testing.T, data []byte) {
		info, err := Identify(runner.Sample{Name: "sample", Data: data})
		if err != nil {
			require.ErrorContains(t, err, "is no program")
			return
		}
		require.Contains(t, []int{32, 64}, info.Bits)
		require.LessOrEqual(t, len(info.Libraries), maxLibraries)
	})
}
