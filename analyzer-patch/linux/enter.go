package supervisor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Go cannot run code between fork and exec. So the supervisor starts its own
// executable, which enters the filter, hands back the filter's listener over a
// socket, and becomes the sample.
const (
	enterCommand = "supervise-enter"
	enterSocket  = 3
)

// start returns the first process and the listener. The socket then reads as
// the reason why the command could not be started, if there is one.
func start(l launch, needs need) (pid int, listener listener, socket *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, 0, nil, os.NewSyscallError("socketpair", err)
	}
	socket = os.NewFile(uintptr(pair[0]), "enter")
	// The sample's environment goes as arguments, where it cannot upset Go's runtime.
	args := slices.Concat([]string{os.Args[0], enterCommand, strconv.Itoa(int(needs))}, l.environment, []string{"--"}, l.command)
	pid, err = syscall.ForkExec("/proc/self/exe", args, &syscall.ProcAttr{
		Env: []string{"PATH=" + os.Getenv("PATH")}, Files: []uintptr{0, 1, 2, uintptr(pair[1])},
		Sys: &syscall.SysProcAttr{Setpgid: true}, // keeps kill(0) from the supervisor
	})
	unix.Close(pair[1])
	if err != nil {
		return 0, 0, nil, fmt.Errorf("starting the sample's process: %w", err)
	}
	text, control := make([]byte, 1), make([]byte, unix.CmsgSpace(4))
	n, controlSize, _, _, err := unix.Recvmsg(pair[0], text, control, unix.MSG_CMSG_CLOEXEC)
	if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); err == nil && len(messages) == 1 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) == 1 {
			return pid, newListener(fds[0]), socket, nil
		}
	}
	rest, _ := io.ReadAll(socket)
	return 0, 0, nil, errors.Join(fmt.Errorf("cannot supervise the sample: %s%s", text[:max(n, 0)], rest), err)
}

// enter runs during initialisation, and so stays on the one thread that it filters.
func enter(args []string) {
	unix.CloseOnExec(enterSocket)
	needs, _ := strconv.Atoi(args[0])
	split := slices.Index(args, "--")
	environment, command := args[1:split], args[split+1:]
	path, err := exec.LookPath(command[0])
	if err == nil {
		err = enterFilter(filter(need(needs)))
	}
	if err == nil {
		err = syscall.Exec(path, command, environment)
		if errors.Is(err, unix.ENOENT) {
			err = errors.New("its interpreter or dynamic loader is not installed")
		}
	}
	fmt.Fprint(os.NewFile(enterSocket, "supervisor"), err)
	syscall.Exit(1)
}

// enterFilter leaves the sending of the listener to another thread: on this
// one, sendmsg would wait for a supervisor that cannot yet hear it.
func enterFilter(program []unix.SockFilter) error {
	runtime.LockOSThread() // The runtime then starts no thread from this one.
	debug.SetGCPercent(-1)
	runtime.GOMAXPROCS(2)
	ready, listeners, sent := make(chan struct{}), make(chan int), make(chan error)
	go func() {
		close(ready)
		sent <- unix.Sendmsg(enterSocket, []byte{0}, unix.UnixRights(<-listeners), nil, 0)
	}()
	<-ready

	// Once the supervisor has a call, only a fatal signal may interrupt it, or
	// what was done on its behalf would be done twice. That takes Linux 5.19.
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	fprog := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	for mayForbid := true; ; {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&fprog)))
		switch {
		case errno == 0:
			listeners <- int(fd)
			return <-sent
		case errno == unix.EINVAL && flags != unix.SECCOMP_FILTER_FLAG_NEW_LISTENER:
			flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
		case errno == unix.EACCES && mayForbid:
			// Only root may filter a program that can still gain privileges.
			_, mayForbid = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), false
		default:
			return fmt.Errorf("the kernel refuses a seccomp filter with a listener: %w", errno)
		}
	}
}
