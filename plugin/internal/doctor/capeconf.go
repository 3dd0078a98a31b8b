package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/ini.v1"
)

// capeConf holds CAPE's settings by the name of their file, without ".conf".
type capeConf map[string]*ini.File

var confNames = []string{"api", "auxiliary", "cuckoo", "distributed", "processing", "reporting", "routing", "web"}

// As Python's configparser reads them.
var confSyntax = ini.LoadOptions{
	InsensitiveKeys: true, IgnoreInlineComment: true, IgnoreContinuation: true, AllowPythonMultilineValues: true,
}

// readCAPEConf lays CAPE's files over one another in CAPE's order.
func readCAPEConf(folder string) (capeConf, error) {
	conf, checkout := capeConf{}, os.DirFS(folder)
	for _, name := range confNames {
		conf[name] = ini.Empty(confSyntax)
		for _, pattern := range []string{
			"conf/default/%s.conf.default", "conf/%s.conf", "conf/%s.conf.d/*.conf", "custom/conf/%s.conf", "custom/conf/%s.conf.d/*.conf",
		} {
			files, _ := fs.Glob(checkout, fmt.Sprintf(pattern, name)) // fails only for a malformed pattern
			for _, file := range files {
				content, err := fs.ReadFile(checkout, file)
				if err != nil {
					return nil, fmt.Errorf("in %s: %w", folder, err)
				}
				// The parser's own message quotes the line, which may hold a password.
				if conf[name].Append(content) != nil {
					return nil, errors.New(filepath.Join(folder, file) + " has a line that is no [section], name = value or comment")
				}
			}
		}
	}
	return conf, nil
}

// A setting names one of CAPE's.
type setting struct{ file, section, key string }

func enabled(file, section string) setting { return setting{file, section, "enabled"} }

func (c capeConf) text(s setting) string { return c[s.file].Section(s.section).Key(s.key).Value() }

// on is Python's truth of a value as CAPE reads it: any text but these is true.
func (c capeConf) on(s setting) bool {
	return !slices.Contains([]string{"", "0", "no", "off", "false"}, strings.ToLower(c.text(s)))
}

// set returns the fix that gives the setting a value.
func (s setting) set(value string) string {
	return fmt.Sprintf("set %s = %s under [%s] in CAPE's %s.conf", s.key, value, s.section, s.file)
}
