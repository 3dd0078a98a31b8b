package feedback

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/cape-multipath/multipath/mutators/catalog"
)

// subjectOf spells a logged call's subject as the hook layer would. It reports
// false where the call has none worth keeping, as with a mutex without a name.
func (r *callReader) subjectOf(c *call, row *catalog.Logged) (subject string, ok bool) {
	if len(row.Subject) == 0 {
		return "", true
	}
	first := c.Text(row.Subject[0])
	switch row.Form { // the others respell one argument
	case catalog.AsConstant:
		subject = row.Subject[0]
	case catalog.AsCommand:
		subject = strings.TrimSpace(first + " " + c.Text(row.Subject[1]))
	case catalog.AsEndpoint:
		if first != "" {
			subject = net.JoinHostPort(first, c.Text(row.Subject[1]))
		}
	case catalog.AsSocket:
		return r.handles[number(first)], true
	case catalog.AsRequest:
		subject = requestURL(r.handles[number(first)], c.Text(row.Subject[1]))
	case catalog.AsProcess:
		if number(first) == 0 {
			first = r.handles[c.Number(row.Subject[1])]
		}
		return first, number(first) != 0 && first != strconv.Itoa(r.PID)
	default:
		for _, name := range row.Subject[1:] {
			first = cmp.Or(first, c.Text(name))
		}
		subject = respell(row.Form, first)
	}
	return subject, subject != ""
}

func respell(form catalog.Form, name string) string {
	switch form { // subjectOf has the others
	case catalog.AsPath:
		return dosPath(name)
	case catalog.AsFile:
		return storedPath(dosPath(name))
	case catalog.AsListing:
		return dosPath(strings.TrimSuffix(name, baseName(name)))
	case catalog.AsKey:
		return keyPath(name)
	case catalog.AsParent:
		return keyPath(strings.TrimSuffix(name, baseName(name)))
	case catalog.AsObject:
		if _, rest, ok := strings.Cut(name, `\BaseNamedObjects\`); ok {
			return rest
		}
	case catalog.AsModule:
		return moduleName(name)
	}
	return name
}

func cutPrefixFold(text, prefix string) (string, bool) {
	if len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) {
		return text[len(prefix):], true
	}
	return text, false
}

func hasDrive(path string) bool { return len(path) > 2 && path[1] == ':' }

var pathPrefixes = [][2]string{
	{`\??\UNC\`, `\\`}, {`\\?\UNC\`, `\\`}, {`\Device\Mup\`, `\\`},
	{`\Device\NamedPipe\`, `\\.\pipe\`}, {`\??\`, `\\.\`}, {`\\?\`, `\\.\`},
	{`C:\Windows\sysnative\`, `C:\Windows\System32\`},
}

func dosPath(path string) string {
	for _, prefix := range pathPrefixes {
		if rest, ok := cutPrefixFold(path, prefix[0]); ok {
			if path = prefix[1] + rest; hasDrive(rest) {
				path = rest
			}
			break
		}
	}
	if hasDrive(path) && len(path) == len(`C:\`) {
		return path
	}
	return strings.TrimSuffix(path, `\`)
}

// storedPath returns nothing for a pipe, the console or another device that is no disk.
func storedPath(path string) string {
	device, isDevice := cutPrefixFold(path, `\\.\`)
	_, isDisk := cutPrefixFold(device, "PhysicalDrive")
	_, isNative := cutPrefixFold(path, `\Device\`)
	if isNative || isDevice && !isDisk && !strings.HasSuffix(device, ":") {
		return ""
	}
	return path
}

var keyPrefixes = [][2]string{
	{`HKEY_LOCAL_MACHINE\SYSTEM\ControlSet001`, `HKLM\SYSTEM\CurrentControlSet`},
	{"HKEY_LOCAL_MACHINE", "HKLM"}, {"HKEY_CURRENT_USER", "HKCU"}, {"HKEY_CLASSES_ROOT", "HKCR"},
	{"HKEY_USERS", "HKU"}, {"HKEY_CURRENT_CONFIG", "HKCC"},
	{`\REGISTRY\MACHINE`, "HKLM"}, {`\REGISTRY\USER`, "HKU"},
}

func keyPath(key string) string {
	key = strings.TrimSuffix(key, `\`)
	for _, prefix := range keyPrefixes {
		if rest, ok := cutPrefixFold(key, prefix[0]); ok {
			key = prefix[1] + rest
			break
		}
	}
	if rest, ok := strings.CutPrefix(key, `HKU\S-1-5-21-`); ok { // a guest has one user
		key = "HKCU" + strings.Replace(strings.TrimLeft(rest, "0123456789-"), "_Classes", `\Software\Classes`, 1)
	}
	return key
}

// moduleName adds the extension that the loader assumes, and capemon cuts off.
func moduleName(path string) string {
	name := strings.ToLower(baseName(path))
	if name == "" || strings.Contains(name[max(0, len(name)-5):], ".") {
		return name
	}
	return name + ".dll"
}

func requestURL(endpoint, path string) string {
	if endpoint == "" {
		return path
	}
	path = "/" + strings.TrimPrefix(path, "/")
	if host, ok := strings.CutSuffix(endpoint, ":443"); ok {
		return "https://" + host + path
	}
	return "http://" + strings.TrimSuffix(endpoint, ":80") + path
}

// loggedForm is equal for the hook layer's and the log's spelling of a subject.
// It escapes as CAPE does, since the reverse is ambiguous (C:\xdata), and drops
// the step that Windows adds to a 32-bit program's keys.
func loggedForm(text string) string {
	return strings.Replace(strings.ToLower(escapeAsCAPE(text)), `\wow6432node`, "", 1)
}

func escapeAsCAPE(text string) string {
	at := strings.IndexFunc(text, func(r rune) bool { return r > '~' })
	if at < 0 {
		return text
	}
	out := []byte(text[:at])
	for _, r := range text[at:] {
		if r > '~' {
			out = fmt.Appendf(out, `\x%02x`, r)
		} else {
			out = append(out, string(r)...)
		}
	}
	return string(out)
}
