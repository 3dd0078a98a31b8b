package wine

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cape-multipath/multipath/plugin/internal/confine"
)

const profile = `C:\users\` + confine.User

// variables are those of the prefix that name folders.
var variables = map[string]string{
	"allusersprofile":    `C:\ProgramData`,
	"appdata":            profile + `\AppData\Roaming`,
	"commonprogramfiles": `C:\Program Files\Common Files`,
	"homedrive":          `C:`,
	"homepath":           profile[len("C:"):],
	"localappdata":       profile + `\AppData\Local`,
	"programdata":        `C:\ProgramData`,
	"programfiles":       `C:\Program Files`,
	"programfiles(x86)":  `C:\Program Files (x86)`,
	"public":             `C:\users\Public`,
	"systemdrive":        `C:`,
	"systemroot":         `C:\windows`,
	"temp":               profile + `\Temp`,
	"tmp":                profile + `\Temp`,
	"username":           confine.User,
	"userprofile":        profile,
	"windir":             `C:\windows`,
}

var (
	variable = regexp.MustCompile(`%[^%\\]+%`)
	// forbidden matches what no Windows file name holds.
	forbidden = regexp.MustCompile(`[<>:"/\\|?*\x00-\x1f]`)
)

// A place is a clean path on drive C, with slashes: /windows/system32.
type place string

// locate reads a Windows path, which may hold %VARIABLES%.
func locate(windowsPath string) (place, error) {
	expanded := variable.ReplaceAllStringFunc(windowsPath, func(name string) string {
		if value, ok := variables[strings.ToLower(strings.Trim(name, "%"))]; ok {
			return value
		}
		return "?"
	})
	drive, rest, _ := strings.Cut(strings.ReplaceAll(expanded, `\`, "/"), ":")
	if !strings.EqualFold(drive, "C") || forbidden.MatchString(strings.ReplaceAll(rest, "/", "")) {
		return "", fmt.Errorf("%q is no path on drive C, or has an unknown variable", windowsPath)
	}
	return place(path.Clean("/" + rest)), nil
}

func (p place) join(name string) place {
	return place(path.Join(string(p), name))
}

func (p place) windows() string {
	return "C:" + strings.ReplaceAll(string(p), "/", `\`)
}

// confined returns the place's path in the confinement. It takes the prefix's
// own spelling, or C:\Windows would come to stand beside C:\windows.
func (p *prefix) confined(at place) string {
	spelt := "drive_c"
	for name := range strings.SplitSeq(string(at), "/") {
		entries, _ := os.ReadDir(filepath.Join(p.dir, spelt)) // A new folder has none.
		for _, entry := range entries {
			if strings.EqualFold(entry.Name(), name) {
				name = entry.Name()
			}
		}
		spelt = path.Join(spelt, name)
	}
	return path.Join(prefixMount, spelt)
}
