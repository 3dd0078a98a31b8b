package feedback

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/policy"
)

func act(effect catalog.Effect, targets ...string) []Action {
	var actions []Action
	for _, target := range targets {
		actions = append(actions, Action{API: "Do", Effect: effect, Target: target})
	}
	return actions
}

var (
	runKey    = act(catalog.ValueSet, `HKCU\Software\Microsoft\Windows\CurrentVersion\Run\x`)
	documents = []string{`C:\1`, `C:\2`, `C:\3`, `C:\4`, `C:\5`}
)

func TestBehaviours(t *testing.T) {
	for _, c := range []struct {
		want    string
		actions []Action
	}{
		{"persistence T1547.001", runKey},
		{"persistence T1547.001", act(catalog.FileMove, `C:\Users\a\AppData\Roaming\Microsoft\Windows\Start Menu\Programs\Startup\x.lnk`)},
		{"persistence T1053.005", act(catalog.ProcessStart, `cmd /c "C:\Windows\System32\SCHTASKS.exe" /Create /tn x`)},
		{"persistence T1543.003", act(catalog.ServiceCreate, "x")},
		{"persistence T1053.003", act(catalog.FileWrite, "/etc/cron.d/x")},
		{"persistence T1053.003", act(catalog.ProcessStart, "crontab -", "crontab /tmp/x")},
		{"persistence T1543.002", act(catalog.FileWrite, "/home/a/.config/systemd/user/x.service")},
		{"persistence T1546.004", act(catalog.FileWrite, "/root/.bashrc")},
		{"injection T1055", slices.Concat(act(catalog.ProcessWrite, "Explorer.exe"), act(catalog.ProcessControl, "explorer.exe"))},
		{"launching T1059.001", act(catalog.ProcessStart, "powershell -e AA")},
		{"launching T1106", act(catalog.ProcessStart, "schtasks /query", "crontab -l", "misc create", `C:\cmd\x.exe`)},
		{"communication T1071.001", act(catalog.NetRequest, "http://update.example/")},
		{"wiping T1490", act(catalog.ProcessStart, "vssadmin delete shadows /all")},
		{"wiping T1485", act(catalog.FileDelete, documents...)},
		{"encryption T1486", slices.Concat(act(catalog.Encrypt, ""), act(catalog.FileWrite, documents...))},
		{"spying T1056.001", act(catalog.Spy, "keyboard")},
		{"", act(catalog.ValueSet, `HKCU\Software\Microsoft\Windows\CurrentVersion\Explorer\RunMRU\a`)},
		{"", slices.Concat(act(catalog.FileWrite, documents...), act(catalog.FileDelete, documents...))},
		{"", slices.Concat(act(catalog.ProcessWrite, "x.exe"), act(catalog.FileDelete, `C:\1`))},
	} {
		got := ""
		for _, b := range Behaviours(c.actions) {
			got += b.Name + " " + b.Technique
		}
		assert.Equal(t, c.want, got, c.actions)
	}
}

func TestJudge(t *testing.T) {
	file, quiet := act(catalog.FileWrite, `C:\a`), act(catalog.LibraryLoad, "a.dll")
	doubt := []string{"a.exe left no trace"}
	for _, c := range []struct {
		evidence Evidence
		verdict  Verdict
		reason   string
	}{
		{Evidence{quiet, file, doubt}, FullyEvasive, `it writes C:\a.`},
		{Evidence{file, runKey, nil}, StrongAdditions, "adds persistence,"},
		{Evidence{act(catalog.ServiceCreate, "x"), runKey, nil}, MildAdditions, "also writes a Run key"},
		{Evidence{file, quiet, nil}, NoExtraActivity, "no policy that was tried"},
		{Evidence{file, nil, doubt}, Inconclusive, doubt[0]},
		{Evidence{quiet, quiet, nil}, Inconclusive, "nothing conspicuous"},
	} {
		verdict, reason := Judge(c.evidence)
		assert.Equal(t, c.verdict, verdict)
		assert.Contains(t, reason, c.reason)
	}
}

func TestDescribe(t *testing.T) {
	assert.Equal(t, `writes a Run key, connects to x:80 and writes C:\a`, Describe(slices.Concat(
		act(catalog.LibraryLoad, "a.dll"), act(catalog.FileWrite, `C:\a`, `C:\a`), runKey, act(catalog.NetConnect, "x:80"))))
	assert.Equal(t, `writes C:\1, writes C:\2, writes C:\3 and does 2 other things`, Describe(act(catalog.FileWrite, documents...)))
	assert.Equal(t, "calls Do on x", Describe(act(catalog.Other, "x")))
	assert.Equal(t, "does nothing", Describe(nil))
}

func TestIndicators(t *testing.T) {
	forged := policy.Policy{Rules: []policy.Rule{
		{Family: "user", Op: policy.Retarget, Value: "J Miller"},
		{Family: "keyboard", Op: policy.Retarget, Value: "0x407"},
		{Family: "variable", Subject: "MODE", Op: policy.Retarget, Value: "1"},
		{Family: "contents", Subject: `C:\c2.txt`, Op: policy.Retarget, Type: policy.Bytes, Value: "6500760069006c00"},
		{Family: "value", Subject: `HKCU\k\v`, Op: policy.Retarget, Type: policy.Bytes, Value: "fffe28c0"},
		{Family: "folder", Subject: `C:\docs`, Op: policy.Edit, Add: []string{"budget.xlsx"}},
		{Family: "file", Subject: `C:\Acme`, Op: policy.Succeed},
		{Family: "mutex", Subject: "Once", Op: policy.Fail},
	}}
	actions := slices.Concat(
		act(catalog.FileWrite, `C:\log-j miller.txt`, `C:\1031.txt`, `C:\00000407.txt`, `C:\1.txt`, `C:\docs\budget.xlsx.locked`, `c:\acme`,
			`C:\dll\multipath\2`, `C:\Acme\win10.exe`, `C:\ACME\win10.exe`),
		act(catalog.ProcessStart, `cmd /c del "C:\Acme"`, "setup /mode fast"),
		act(catalog.NetResolve, "evil.example"), act(catalog.NetConnect, "10.0.0.1:80", "[2001:db8::5]:80"),
		act(catalog.NetRequest, "http://update.example/?u=J%20Miller", "http://update.example/100%?u=J+Miller"),
		act(catalog.MutexCreate, "Once"), act(catalog.FileDelete, `C:\gone`))
	assert.Equal(t,
		`[{file C:\Acme\win10.exe} {command setup /mode fast} {host 10.0.0.1} {host 2001:db8::5} {host update.example} {mutex Once}]`,
		fmt.Sprint(Indicators(actions, forged)))
	assert.Len(t, Indicators(act(catalog.FileWrite, `C:\1.txt`), policy.Policy{}), 1)
}

func TestPrintable(t *testing.T) {
	assert.Equal(t, `C:\Büro\Привет 文.txt`, Printable(`C:\Büro\Привет 文.txt`))
	assert.Equal(t, `a\x0a\x1b]0;\x07\u009b\u202e\u200b\u2028\u3164\xff`, Printable("a\n\x1b]0;\a\u009b\u202e\u200b\u2028\u3164\xff"))
}
