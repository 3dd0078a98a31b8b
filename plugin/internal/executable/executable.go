// Package executable tells what kind of program a sample is.
package executable

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cape-multipath/multipath/plugin/internal/bounded"
	"github.com/cape-multipath/multipath/plugin/internal/runner"
)

// Kind is a way to start a sample.
type Kind int

// The kinds of program.
const (
	EXE Kind = iota + 1
	DLL
	Batch  // for cmd.exe
	Script // for cscript.exe
	ELF
)

// Info describes a program.
type Info struct {
	Kind Kind
	// Bits is 32 or 64. Batch files and scripts get the 64-bit interpreter.
	Bits int
	// Libraries are the DLLs that an EXE or a DLL imports, in lower case.
	Libraries []string
	// FirstOrdinal is that of a DLL's first export, or 0.
	FirstOrdinal uint32
}

// Load reads a sample.
func Load(path string) (runner.Sample, error) {
	data, err := bounded.ReadFile(path)
	if err != nil {
		return runner.Sample{}, fmt.Errorf("reading the sample: %w", err)
	}
	return runner.Sample{Name: filepath.Base(path), Data: data}, nil
}

// Identify knows binaries by their headers, and scripts by their extension.
func Identify(sample runner.Sample) (Info, error) {
	info, err := identify(sample)
	if err != nil {
		return Info{}, fmt.Errorf("%q is no program: %w", sample.Name, err)
	}
	return info, nil
}

func identify(sample runner.Sample) (Info, error) {
	switch {
	case len(sample.Data) == 0:
		return Info{}, errors.New("it is empty")
	case bytes.HasPrefix(sample.Data, []byte("MZ")):
		return identifyPE(sample.Data)
	case bytes.HasPrefix(sample.Data, []byte(elf.ELFMAG)):
		return identifyELF(sample.Data)
	}
	switch strings.ToLower(filepath.Ext(sample.Name)) {
	case ".bat", ".cmd":
		return Info{Kind: Batch, Bits: 64}, nil
	case ".js", ".vbs":
		return Info{Kind: Script, Bits: 64}, nil
	}
	return Info{}, errors.New("it has no PE or ELF header, and is not named .bat, .cmd, .js or .vbs")
}

// identifyELF reads only what the kernel does: samples spoil the rest on purpose.
func identifyELF(data []byte) (Info, error) {
	var header elf.Header64
	if !decode(data, 0, &header) {
		return Info{}, errors.New("its ELF header is cut short")
	}
	if machine := elf.Machine(header.Machine); machine != elf.EM_X86_64 || elf.Class(header.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 {
		return Info{}, fmt.Errorf("of ELF files only x86-64 can run, and this is for %v", machine)
	}
	if kind := elf.Type(header.Type); kind != elf.ET_EXEC && kind != elf.ET_DYN {
		return Info{}, fmt.Errorf("it is an ELF file of type %v", kind)
	}
	if header.Entry == 0 {
		return Info{}, errors.New("it has no entry point, as a shared library has none")
	}
	if header.Phnum == 0 || !decode(data, header.Phoff, make([]elf.Prog64, header.Phnum)) {
		return Info{}, errors.New("its ELF program headers are missing or cut short")
	}
	return Info{Kind: ELF, Bits: 64}, nil
}
