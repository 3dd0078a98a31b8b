package confine

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const becomeArgument = "confine-become"

func becomeArguments(req *request, failureFD int) []string {
	return append([]string{becomeArgument, strconv.Itoa(failureFD), strconv.Itoa(req.Limits.Processes), strconv.FormatBool(req.Fixed)}, req.Command...)
}

// become turns this process into the command, or tells the warden why not. It
// runs during initialisation, so on one thread, as capabilities require.
func become(args []string) {
	failureFD, _ := strconv.Atoi(args[0])
	processes, _ := strconv.ParseUint(args[1], 10, 64)
	command := args[3:]
	if fixed, _ := strconv.ParseBool(args[2]); fixed {
		const addrNoRandomize = 0x40000
		_, _, _ = unix.RawSyscall(unix.SYS_PERSONALITY, addrNoRandomize, 0, 0)
	}

	path, err := exec.LookPath(command[0])
	if err == nil {
		err = renounce(processes, uint(failureFD))
	}
	if err == nil {
		err = syscall.Exec(path, command, os.Environ())
	}
	fmt.Fprintf(os.NewFile(uintptr(failureFD), "failure"), "cannot start %s: %v", command[0], err)
	syscall.Exit(1)
}

func renounce(processes uint64, firstPrivateFD uint) error {
	// The user's session keyring is inherited across namespaces. A kernel may
	// have no keyrings, so failure is let pass.
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)
	return errors.Join(
		// The caller's own parent may have left descriptors open.
		unix.CloseRange(firstPrivateFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC),
		// In a further user namespace the command could mount a tmpfs of any size.
		os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0),
		os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0),
		unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0),
		// Unlike 0, a limit of 1 also stops dumps that the host pipes to a program.
		lowerLimit(unix.RLIMIT_CORE, 1),
		lowerLimit(unix.RLIMIT_NPROC, processes),
	)
}

func lowerLimit(resource int, to uint64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil {
		return err
	}
	to = min(to, limit.Max)
	return unix.Setrlimit(resource, &unix.Rlimit{Cur: to, Max: to})
}
