package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// system is what programs need in order to load, and holds nothing of a user's.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/os-release", "/etc/protocols", "/etc/services",
	"/sys/devices/system/cpu",
}

// bubblewrapArguments leaves overlays to the warden, because bubblewrap's own
// have no limit on their size.
func bubblewrapArguments(req *request) ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	args := []string{
		"--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
		"--hostname", Hostname, "--die-with-parent", "--as-pid-1", "--cap-add", "ALL", "--chdir", "/",
		"--size", strconv.FormatInt(req.Limits.Disk, 10), "--tmpfs", "/",
		"--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev",
		"--dir", private, "--ro-bind", self, Self,
	}
	if !req.Root {
		args = append(args, "--unshare-user", "--uid", "0", "--gid", "0")
	}
	for _, path := range system {
		if target, err := os.Readlink(path); err == nil && filepath.Dir(path) == "/" {
			args = append(args, "--symlink", target, path)
		} else {
			args = append(args, "--dir", filepath.Dir(path), "--ro-bind-try", path, path)
		}
	}
	for i, mount := range req.Mounts {
		if _, err := os.Stat(mount.Source); err != nil {
			return nil, fmt.Errorf("showing a path to the confined program: %w", err)
		}
		option := "--ro-bind"
		if mount.Access == Writable {
			option = "--bind"
		}
		args = append(args, option, mount.Source, staged(i, "source"))
	}
	return args, nil
}

// staged names a place that the warden uses to set up the i-th mount.
func staged(i int, role string) string {
	return fmt.Sprintf("%s/%s%d", private, role, i)
}
