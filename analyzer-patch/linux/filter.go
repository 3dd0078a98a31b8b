package supervisor

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"
)

// x32Bit is set in the numbers of the x32 ABI's calls.
const x32Bit = 0x40000000

// A condition narrows a trap to calls whose argument, in its low 32 bits and
// under a mask if there is one, is among the values.
type condition struct {
	argument int
	mask     uint32
	values   []uint32
}

// filter returns the seccomp program that traps the calls for which there is a
// need, and every call of another ABI.
func filter(needs need) []unix.SockFilter {
	const numberAt, architectureAt, argumentsAt = 0, 4, 16
	load := func(at uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: at}
	}
	jump := func(test uint16, k uint32, yes, no int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jt: uint8(yes), Jf: uint8(no)}
	}
	trap := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}

	program := []unix.SockFilter{
		load(architectureAt), jump(unix.BPF_JEQ, unix.AUDIT_ARCH_X86_64, 1, 0), trap,
		load(numberAt), jump(unix.BPF_JGE, x32Bit, 0, 1), trap,
	}
	for _, number := range slices.Sorted(maps.Keys(syscalls)) {
		spec := syscalls[number]
		if spec.needs()&needs == 0 {
			continue
		}
		body := []unix.SockFilter{trap}
		if only := spec.only; only != nil {
			body = []unix.SockFilter{load(argumentsAt + 8*uint32(only.argument))}
			if only.mask != 0 {
				body = append(body, unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: only.mask})
			}
			for i, value := range only.values {
				body = append(body, jump(unix.BPF_JEQ, value, len(only.values)-i, 0))
			}
			body = append(body, allow, trap)
		}
		program = append(append(program, jump(unix.BPF_JEQ, uint32(number), 0, len(body))), body...)
	}
	return append(program, allow)
}
