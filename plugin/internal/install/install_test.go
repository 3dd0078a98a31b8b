package install

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cape-multipath/multipath/plugin/internal/testkit"
)

const (
	module  = "modules/reporting/multipath.py"
	setting = "custom/conf/reporting.conf.d/multipath.conf"
	library = "analyzer/windows/dll/multipath32.dll"
	page    = "web/multipath_web/views.py"
)

var (
	first = Bundle{Version: "v1", Files: map[string][]byte{
		module: []byte("module 1"), setting: []byte("setting 1"), library: []byte("library"), page: []byte("page"),
	}}
	second = Bundle{Version: "v2", Files: map[string][]byte{
		module: []byte("module 2"), setting: []byte("setting 2"), library: []byte("library"),
	}}
)

func newCheckout(t *testing.T) string {
	dir := t.TempDir()
	for _, name := range []string{"analyzer/windows/dll/capemon.dll", "modules/reporting/__pycache__/jsondump.cpython-311.pyc", "web/manage.py"} {
		put(t, dir, name, "CAPE's")
	}
	return dir
}

func put(t *testing.T, dir, name, content string) {
	name = filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(t, os.WriteFile(name, []byte(content), 0o644))
}

// snapshot has every file's contents, and every folder.
func snapshot(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		all[name] = string(content)
		return err
	}))
	return all
}

func installed(t *testing.T, dir string, bundle Bundle) Report {
	report, err := Install(dir, bundle, false)
	require.NoError(t, err)
	return report
}

func TestUninstallLeavesTheCheckoutAsItWas(t *testing.T) {
	dir := newCheckout(t)
	before := snapshot(t, dir)
	assert.Equal(t, []string{"cape-processor", "cape-web"}, installed(t, dir, first).Restart())
	assert.Equal(t, "module 1", snapshot(t, dir)[module])
	put(t, dir, "modules/reporting/__pycache__/multipath.cpython-311.pyc", "byte code")
	put(t, dir, "web/multipath_web/__pycache__/views.cpython-312.opt-1.pyc", "byte code")

	for _, previous := range []string{"v1", ""} {
		report, err := Uninstall(dir, false)
		require.NoError(t, err)
		assert.Equal(t, previous, report.Previous)
		assert.Equal(t, before, snapshot(t, dir))
	}
}

func TestInstallIsRepeatable(t *testing.T) {
	dir := newCheckout(t)
	installed(t, dir, first)
	once := snapshot(t, dir)
	assert.Equal(t, Report{Previous: "v1"}, installed(t, dir, first))
	assert.Equal(t, once, snapshot(t, dir))

	require.NoError(t, os.RemoveAll(filepath.Join(dir, "web/multipath_web")))
	assert.Equal(t, []Change{{Add, page}}, installed(t, dir, first).Changes)
	assert.Equal(t, once, snapshot(t, dir))
}

func TestDryRunsChangeNothing(t *testing.T) {
	dir := newCheckout(t)
	before := snapshot(t, dir)
	planned, err := Install(dir, first, true)
	require.NoError(t, err)
	assert.Equal(t, before, snapshot(t, dir))
	assert.Equal(t, planned, installed(t, dir, first))

	before = snapshot(t, dir)
	planned, err = Uninstall(dir, true)
	require.NoError(t, err)
	assert.Len(t, planned.Changes, len(first.Files))
	assert.Equal(t, before, snapshot(t, dir))
}

func TestUpgradeAndUninstallKeepEdits(t *testing.T) {
	dir := newCheckout(t)
	installed(t, dir, first)
	put(t, dir, setting, "the operator's")

	report := installed(t, dir, second)
	assert.Equal(t, Report{"v1", []Change{{Keep, setting}, {Update, module}, {Remove, page}}}, report)
	after := snapshot(t, dir)
	assert.Equal(t, "module 2", after[module])
	assert.NotContains(t, after, page)

	report, err := Uninstall(dir, false)
	require.NoError(t, err)
	assert.Equal(t, "the operator's", snapshot(t, dir)[setting])
	var out strings.Builder
	report.List(&out)
	assert.Contains(t, out.String(), "keep   "+setting+" (edited")
}

func TestForeignFilesStopTheInstall(t *testing.T) {
	outside := t.TempDir()
	for name, obstruct := range map[string]func(dir string) error{
		"file":   func(dir string) error { return os.WriteFile(filepath.Join(dir, module), nil, 0o644) },
		"folder": func(dir string) error { return os.Mkdir(filepath.Join(dir, module), 0o755) },
		"link":   func(dir string) error { return os.Symlink("../../web/manage.py", filepath.Join(dir, module)) },
		"link out of the checkout": func(dir string) error {
			return os.Symlink(outside, filepath.Join(dir, "web/multipath_web"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := newCheckout(t)
			require.NoError(t, obstruct(dir))
			before := snapshot(t, dir)
			_, err := Install(dir, first, false)
			require.Error(t, err)
			assert.Regexp(t, module+"|"+page, err.Error())
			assert.Equal(t, before, snapshot(t, dir))
			assert.Len(t, snapshot(t, outside), 1)
		})
	}
}

func TestAHalfDoneInstallCanBeUndone(t *testing.T) {
	dir := newCheckout(t)
	put(t, dir, module+".multipath-new/in the way", "")
	before := snapshot(t, dir)
	_, err := Install(dir, first, false)
	require.ErrorContains(t, err, module)
	require.Contains(t, snapshot(t, dir), library)

	_, err = Uninstall(dir, false)
	require.NoError(t, err)
	assert.Equal(t, before, snapshot(t, dir))
}

func TestCAPEsUserCanReadTheFiles(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	dir, owner := newCheckout(t), os.Geteuid()
	if owner == 0 {
		owner = 12345
		require.NoError(t, os.Chown(filepath.Join(dir, "analyzer/windows"), owner, owner))
	}
	installed(t, dir, first)
	for name, mode := range map[string]fs.FileMode{page: 0o644, filepath.Dir(page): 0o755, manifestPath: 0o644} {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm(), name)
		assert.EqualValues(t, owner, info.Sys().(*syscall.Stat_t).Uid, name)
	}
}

func TestBadCheckouts(t *testing.T) {
	_, err := Install(t.TempDir(), first, false)
	require.ErrorContains(t, err, "is not a CAPE checkout")
	_, err = Uninstall(filepath.Join(t.TempDir(), "absent"), false)
	require.ErrorIs(t, err, fs.ErrNotExist)

	for manifest, want := range map[string]string{
		`{"format": 1, "fil`:                       "is damaged",
		`{"format": 1, "files": null}`:             "is damaged",
		`{"format": 2, "files": {}}`:               "has format 2",
		`{"format": 1, "files": {"../other": ""}}`: "escapes",
	} {
		dir := newCheckout(t)
		put(t, dir, manifestPath, manifest)
		_, err = Uninstall(dir, false)
		assert.ErrorContains(t, err, want)
	}
}

func TestAManifestOfFormat1Opens(t *testing.T) {
	dir := newCheckout(t)
	before := snapshot(t, dir)
	frozen, err := os.ReadFile("testdata/manifest-1.json")
	require.NoError(t, err)
	put(t, dir, manifestPath, string(frozen))
	put(t, dir, page, "page")
	_, err = Uninstall(dir, false)
	require.NoError(t, err)
	assert.Equal(t, before, snapshot(t, dir))
}

func TestDropInsMirrorTheCheckout(t *testing.T) {
	b := Bundle{Files: map[string][]byte{}}
	require.NoError(t, b.addDropIns(fstest.MapFS{
		"guest/analyzer/a.py": {}, "host/modules/b.py": {}, "web/c/d.py": {}, "web/c/__pycache__/d.pyc": {}, "hooks/e.c": {},
	}))
	assert.Equal(t, map[string][]byte{"analyzer/a.py": {}, "modules/b.py": {}, "web/c/d.py": {}}, b.Files)
}

func TestTheBundleIsWhole(t *testing.T) {
	testkit.NeedWine(t)
	b, err := NewBundle(t.Context(), "v1")
	require.NoError(t, err)
	for name, start := range map[string]string{
		"analyzer/windows/dll/multipath32.dll":            "MZ",
		"analyzer/windows/dll/multipath64.dll":            "MZ",
		"analyzer/windows/modules/auxiliary/multipath.py": "",
		"analyzer/linux/bin/multipath":                    "\x7fELF",
		"web/multipath_web/__init__.py":                   "",
		pagesDropIn:                                       "#",
		module:                                            "",
		setting:                                           "#",
	} {
		require.NotEmpty(t, b.Files[name], name)
		assert.Equal(t, start, string(b.Files[name][:len(start)]), name)
	}
}

func TestADynamicSupervisorIsWarnedOf(t *testing.T) {
	shell, err := os.ReadFile("/bin/sh")
	require.NoError(t, err)
	b := Bundle{Files: map[string][]byte{}}
	require.NoError(t, b.addSupervisor(shell))
	assert.Contains(t, strings.Join(b.Warnings, ""), "CGO_ENABLED=0")
}
