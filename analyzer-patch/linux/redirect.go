package supervisor

import (
	"cmp"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// redirect makes a call in the sample's stead, if a path of it stands for another.
func (c *call) redirect() reply {
	files := c.files()
	if !slices.ContainsFunc(files, (*file).redirected) {
		return proceed
	}
	for _, f := range files {
		if f.place != nil {
			c.applied(f.place.rule)
		}
	}
	if c.spec.refusal != 0 {
		if !exists(files[0].actual) {
			return fails(unix.ENOENT)
		}
		return fails(c.spec.refusal)
	}

	// Every pointer among the arguments must be replaced by one of ours.
	var pinner runtime.Pinner
	defer pinner.Unpin()
	args := c.args
	for i, argument := range c.spec.paths {
		args[argument.name] = pin(&pinner, append([]byte(files[i].actual), 0))
	}
	var result []byte
	buffer := c.spec.buffer
	if buffer.at != 0 && args[buffer.at] != 0 {
		result = make([]byte, unix.PathMax)
		if buffer.input {
			copy(result, c.memory.Read(args[buffer.at], buffer.size))
		}
		if args[buffer.at] = pin(&pinner, result); buffer.size == 0 {
			args[buffer.at+1] = uint64(min(c.integer(buffer.at+1), len(result)))
		}
	}
	n, err := systemCall(c.number, args)
	if err != nil || result == nil || buffer.input {
		return outcome(n, err)
	}
	return c.store(c.args[buffer.at], result[:cmp.Or(buffer.size, int(n))], returns(n))
}

// pin returns the address of data, which stays in place until the pinner lets go.
func pin(pinner *runtime.Pinner, data []byte) uint64 {
	pinner.Pin(&data[0])
	return uint64(uintptr(unsafe.Pointer(&data[0])))
}

func systemCall(number int32, a [6]uint64) (int64, error) {
	n, _, errno := unix.Syscall6(uintptr(number), uintptr(a[0]), uintptr(a[1]), uintptr(a[2]), uintptr(a[3]), uintptr(a[4]), uintptr(a[5]))
	if errno != 0 {
		return 0, errno
	}
	return int64(n), nil
}
