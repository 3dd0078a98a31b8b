package feedback

import (
	"regexp"
	"slices"

	"github.com/cape-multipath/multipath/mutators/catalog"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// The behaviours of PFuzzer's evaluation.
const (
	persistence   = "persistence"
	injection     = "injection"
	launching     = "launching"
	communication = "communication"
	wiping        = "wiping"
	encryption    = "encryption"
	spying        = "spying"
)

// manyFiles is where handling a few files turns into working through a folder.
// A policy adds at most five documents to a listing.
const manyFiles = 5

// patterns is tried in order, so the particular stands before the general.
var patterns = slices.Concat(windowsPersistence, linuxPersistence, destruction, intrusion, network, launches)

var windowsPersistence = []pattern{
	on(catalog.ValueSet).at(`\\currentversion\\(policies\\explorer\\)?run(once(ex)?|services(once)?)?\\|\\currentversion\\windows\\(load|run)$`).
		is(persistence, "T1547.001", "writes a Run key"),
	on(catalog.ValueSet).at(`\\winlogon\\(shell|userinit|notify\\.*)$`).is(persistence, "T1547.004", "changes what Winlogon starts"),
	on(catalog.ValueSet).at(`\\active setup\\installed components\\.*\\stubpath$`).is(persistence, "T1547.014", "registers with Active Setup"),
	on(catalog.ValueSet).at(`\\image file execution options\\.*\\debugger$`).is(persistence, "T1546.012", "makes itself another program's debugger"),
	on(catalog.ValueSet).at(`\\appinit_dlls$`).is(persistence, "T1546.010", "registers an AppInit DLL"),
	on(catalog.ValueSet).at(`^hkcu\\software\\classes\\.*\\inprocserver32\\`).is(persistence, "T1546.015", "registers a COM server for the user"),
	on(catalog.ValueSet).at(`\\shell\\open\\command\\`).is(persistence, "T1546.001", "changes a file association"),
	on(catalog.ValueSet).at(`\\userinitmprlogonscript$`).is(persistence, "T1037.001", "sets a logon script"),
	on(catalog.ValueSet).at(`\\services\\.*\\(imagepath|servicedll)$`).is(persistence, "T1543.003", "installs a service"),
	on(catalog.ServiceCreate).broadly(persistence, "T1543.003", "installs a service"),
	onFile().at(`\\programs\\startup\\`).is(persistence, "T1547.001", "puts a file in the Startup folder"),
	onFile().at(`\\windows\\(system32\\)?tasks\\`).is(persistence, "T1053.005", "schedules a task"),
	onCommand(`schtasks`, `[/-]create\b`).is(persistence, "T1053.005", "schedules a task"),
	onCommand(`sc`, `\bcreate\b`).is(persistence, "T1543.003", "installs a service"),
	onCommand(`reg`, `\badd\b.*\\currentversion\\run(once)?\b`).is(persistence, "T1547.001", "writes a Run key"),
}

var linuxPersistence = []pattern{
	onFile().at(`^/etc/(ana)?cron|^/var/spool/cron/`).is(persistence, "T1053.003", "installs a cron job"),
	onCommand(`crontab`, `(-$|-\s|/|\w\.\w)`).is(persistence, "T1053.003", "installs a cron job"),
	onFile().at(`/systemd/(system|user)/.*\.timer$`).is(persistence, "T1053.006", "installs a systemd timer"),
	onFile().at(`/systemd/(system|user)/`).is(persistence, "T1543.002", "installs a systemd unit"),
	onCommand(`systemctl`, `\benable\b`).is(persistence, "T1543.002", "installs a systemd unit"),
	onFile().at(`/\.(bashrc|bash_profile|bash_login|profile|zshrc|zprofile|zshenv)$|^/etc/(profile$|profile\.d/|bash\.bashrc$)`).
		is(persistence, "T1546.004", "changes a shell's start-up file"),
	onFile().at(`^/etc/(rc\.local$|init\.d/|rc.?\.d/)`).is(persistence, "T1037.004", "installs a boot script"),
	onFile().at(`/(\.config|xdg)/autostart/`).is(persistence, "T1547.013", "adds a desktop autostart entry"),
	onFile().at(`/\.ssh/authorized_keys2?$`).is(persistence, "T1098.004", "adds an SSH key"),
	onFile().at(`^/etc/ld\.so\.preload$`).is(persistence, "T1574.006", "has a library preloaded everywhere"),
}

var destruction = []pattern{
	on(catalog.FileWrite).at(`^\\\\\.\\(physicaldrive\d+|[a-z]:)$|^/dev/([shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d)`).
		is(wiping, "T1561", "writes to a raw disk"),
	onCommand(`vssadmin|wmic|wbadmin`, `\bdelete\s+(shadows|catalog)|shadowcopy\s+delete`).is(wiping, "T1490", "deletes backups"),
	onCommand(`wevtutil`, `\b(cl|clear-log)\b`).is(wiping, "T1070.001", "clears an event log"),
	on(catalog.FileDelete).when(func(_ Action, t *tally) bool { return len(t.targets[catalog.FileDelete]) >= manyFiles }).
		is(wiping, "T1485", "deletes many files"),
	on(catalog.Encrypt).when(func(_ Action, t *tally) bool {
		return max(len(t.targets[catalog.FileWrite]), len(t.targets[catalog.FileMove])) >= manyFiles
	}).is(encryption, "T1486", "encrypts many files"),
	on(catalog.Encrypt).is(encryption, "T1027", "encrypts data"),
}

var intrusion = []pattern{
	on(catalog.ProcessWrite, catalog.ProcessControl).when(func(a Action, t *tally) bool {
		target := policy.Fold(a.Target)
		return t.targets[catalog.ProcessWrite].has(target) && t.targets[catalog.ProcessControl].has(target)
	}).is(injection, "T1055", "injects code into another process"),
	on(catalog.ProcessControl).broadly(injection, "T1055", "runs code in another process"),
	on(catalog.Spy).at(`^keyboard$`).is(spying, "T1056.001", "watches the keyboard"),
	on(catalog.Spy).at(`^clipboard$`).is(spying, "T1115", "reads the clipboard"),
	on(catalog.Spy).at(`^screen$`).is(spying, "T1113", "captures the screen"),
	on(catalog.Spy).broadly(spying, "T1056", "watches the user's input"),
}

var network = []pattern{
	on(catalog.NetRequest).at(`^ftps?:`).broadly(communication, "T1071.002", "transfers files"),
	on(catalog.NetRequest).broadly(communication, "T1071.001", "makes web requests"),
	on(catalog.NetResolve).broadly(communication, "T1071.004", "looks up host names"),
	on(catalog.NetConnect, catalog.NetSend).broadly(communication, "T1095", "contacts other hosts"),
	on(catalog.NetListen).broadly(communication, "T1095", "listens for connections"),
}

var launches = []pattern{
	onCommand(`powershell|pwsh`, ``).broadly(launching, "T1059.001", "runs PowerShell"),
	onCommand(`cmd`, ``).broadly(launching, "T1059.003", "runs a shell command"),
	onCommand(`sh|bash|dash|zsh`, ``).broadly(launching, "T1059.004", "runs a shell command"),
	onCommand(`wscript|cscript`, ``).broadly(launching, "T1059", "runs a script"),
	on(catalog.ProcessStart).broadly(launching, "T1106", "starts a program"),
	on(catalog.ServiceControl).broadly(launching, "T1569.002", "controls a service"),
}

func on(effects ...catalog.Effect) pattern { return pattern{effects: effects} }

func onFile() pattern { return on(catalog.FileWrite, catalog.FileMove) }

// onCommand matches a command line that runs one of the programs, even by way
// of a shell, with the given arguments somewhere after it.
func onCommand(programs, arguments string) pattern {
	return on(catalog.ProcessStart).at(`(^|[\\/\s"'&|;])(` + programs + `)(\.exe)?("|\s|$).*` + arguments)
}

func (p pattern) at(target string) pattern {
	p.target = regexp.MustCompile(target)
	return p
}

func (p pattern) when(given func(Action, *tally) bool) pattern {
	p.given = given
	return p
}

func (p pattern) is(name, technique, phrase string) pattern {
	p.Behaviour = Behaviour{name, technique, phrase}
	return p
}

func (p pattern) broadly(name, technique, phrase string) pattern {
	p.vague = true
	return p.is(name, technique, phrase)
}
