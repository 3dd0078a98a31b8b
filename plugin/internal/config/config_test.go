package config

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"gopkg.in/ini.v1"

	"github.com/cape-multipath/multipath/conf"
)

func write(t *testing.T, content string) string {
	t.Helper()
	t.Setenv("CAPE_TOKEN", "")
	t.Setenv("MULTIPATH_TOKEN", "")
	path := filepath.Join(t.TempDir(), "site.conf")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestShippedFileHasEverySetting(t *testing.T) {
	file, err := ini.Load(conf.Settings)
	require.NoError(t, err)
	for section, settings := range new(Config).settings("") {
		for name := range settings {
			assert.True(t, file.Section(section).HasKey(name), "[%s] %s", section, name)
		}
	}
}

func TestDefaultsAreSafe(t *testing.T) {
	c := Default()
	assert.Equal(t, "none", c.Trials.Route)
	assert.Negative(t, c.Trials.Priority)
	assert.True(t, strings.HasPrefix(c.Service.Listen, "127.0.0.1:"))
	assert.Empty(t, c.Service.Token)
	assert.False(t, c.Perturbation.Intrusive)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "[cape]\nurl = https://cape.test/\ntoken = a#b;c %(url)s\\\n[trials]\nclean_up = yes\npool = a, b,\n" +
		"[campaign]\nrun_timeout = 90\ntime = 2h\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"clean":    clean,
		"BOM":      "\ufeff" + clean,
		"UTF-16":   utf16,
		"CRLF":     strings.ReplaceAll(clean, "\n", "\r\n"),
		"indented": strings.ReplaceAll(clean, "\n", " \n\n; note\n\t"),
		"case":     strings.NewReplacer("[cape]", "[ CAPE ]", "clean_up = yes", "Clean_Up: ON").Replace(clean),
		"unended":  strings.TrimSpace(clean),
	} {
		t.Run(name, func(t *testing.T) {
			c, err := Load(write(t, content))
			require.NoError(t, err)
			assert.Equal(t, "https://cape.test", c.CAPE.LinkURL())
			assert.Equal(t, `a#b;c %(url)s\`, c.CAPE.Token)
			assert.True(t, c.Trials.CleanUp)
			assert.Equal(t, []string{"a", "b"}, c.Trials.Pool)
			assert.Equal(t, 90*time.Second, c.Campaign.Budget.RunTimeout)
			assert.Equal(t, 2*time.Hour, c.Campaign.Budget.Time)
			assert.Equal(t, Default().Limits, c.Limits)
		})
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"\n[capes]":                          `site.conf:2: unknown section "capes"`,
		"[DEFAULT]":                          `site.conf:1: unknown section "DEFAULT"`,
		"[cape]\n\nulr = x":                  `site.conf:3: unknown setting "ulr"; [cape] has ca_file,`,
		"[cape]\ntrial_route = x":            "it belongs under [trials]",
		"colour = red":                       "outside any section",
		"[cape\n":                            "site.conf:1: expected [section]",
		"[cape]\ntoken s3cret":               "site.conf:2: expected",
		"[cape]\nurl = http://u:s3cret@x":    "use token",
		"[cape]\nurl = cape.test":            "such as http://",
		"[log]\nlevel = info\nlevel = debug": "site.conf:3: [log] level is set twice",
		"[log]\nformat = xml":                "not one of text, json",
		"[campaign]\nruns = 0":               `[campaign] runs: "0" is not a whole number from 1`,
		"[campaign]\nstrategy = best":        "not one of adaptive",
		"[campaign]\ntime = -5":              "not a length of time",
		"[campaign]\nrun_timeout = 0":        "at least 1s",
		"[trials]\nclean_up = maybe":         "neither yes nor no",
		"[trials]\ntrial_route =":            "cannot be empty",
		"[trials]\ntrial_route = none # x":   "comment takes a line",
		"[trials] trial_route = inetsim":     "site.conf:1: a [section] takes a line",
		"# old Mac\r[log]\rformat = xml":     "site.conf:3: [log] format",
		"[trials]\npriority = 0":             "CAPE turns 0 into 1",
		"[trials]\noptions = a=1,b":          `"b" is not of the form`,
		"[trials]\noptions = multi-path=1":   "for every trial",
		"[service]\nlisten = 8090":           "not a host and port",
		"[service]\ntoken_file = /":          "cannot read token_file",
		"[perturbation]\nhoneypot = x:80":    "not an IP address",
		strings.Repeat("#", maxFileSize+1):   "larger than 1 MB",
	} {
		_, err := Load(write(t, content))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "s3cret")
	}
	_, err := Load(filepath.Join(t.TempDir(), "absent.conf"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestTokensAndRelativePaths(t *testing.T) {
	path := write(t, "[cape]\ntoken = inline\n[service]\ntoken_file = key\ndata = state\n")
	dir := filepath.Dir(path)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "key"), []byte("filed\r\n"), 0o600))
	t.Setenv("MULTIPATH_CONFIG", path)
	c, err := Load("")
	require.NoError(t, err)
	assert.Equal(t, "inline", c.CAPE.Token)
	assert.Equal(t, "filed", c.Service.Token)
	assert.Equal(t, filepath.Join(dir, "state"), c.Service.Data)

	t.Setenv("CAPE_TOKEN", "one")
	t.Setenv("MULTIPATH_TOKEN", "two")
	c, err = Load(path)
	require.NoError(t, err)
	assert.Equal(t, "one", c.CAPE.Token)
	assert.Equal(t, "two", c.Service.Token)
}

func TestLogHoldsNoToken(t *testing.T) {
	c := Default()
	c.CAPE.Token, c.Service.Token, c.Log.Format = "cape-secret", "our-secret", "json"
	var out bytes.Buffer
	log := c.Logger(&out)
	log.WithError(errors.New("Token cape-secret")).WithField("page", "our-secret").Warn("saw our-secret")
	log.Debug("below the level")
	assert.NotContains(t, out.String(), "secret")
	assert.NotContains(t, out.String(), "below")
	assert.Contains(t, out.String(), `"error":"Token [token]"`)
}

func FuzzApply(f *testing.F) {
	// A seed for each setting, since the whole file is mostly comments and slow to mutate.
	var section string
	for line := range strings.Lines(string(conf.Settings)) {
		switch line[0] {
		case '[':
			section = line
		case '#', '\n':
		default:
			f.Add(section + line)
		}
	}
	f.Fuzz(func(t *testing.T, content string) {
		var c Config
		if err := c.apply("f", content); err != nil {
			assert.Regexp(t, `^f:\d+: `, err.Error())
		}
	})
}
