package feedback

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnInterpretersOwnQueriesAreLeftOut(t *testing.T) {
	byLibrary := func(family, subject string, found bool) Record {
		r := asks("script", family, subject)
		r.Indirect, r.Real.Found = true, found
		return r
	}
	trace := read(t, nil, traceOf(1,
		asks("script", "key", `HKLM\Software\Classes\.vbs`),
		asks("script", "value", `HKLM\Software\Classes\VBSFile\ScriptEngine\(Default)`),
		byLibrary("key", `HKLM\Software`, true),
		byLibrary("key", `HKLM\Software\Classes\WScript.Shell\CLSID`, true),
		byLibrary("file", `C:\windows\system32\scrrun.dll`, true),
		byLibrary("file", `C:\windows\system32\vboxhook.dll`, false),
		asks("script", "key", `HKLM\Software\Classes\Excel.Application`),
		asks("sample+0x10", "key", `HKLM\Software\Classes\.vbs`),
	))
	assert.Equal(t, []string{
		`script file C:\windows\system32\vboxhook.dll`,
		`script key HKLM\Software\Classes\Excel.Application`,
		`sample+0x10 key HKLM\Software\Classes\.vbs`,
	}, story(trace))
}
