package operators

import (
	"context"
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/cape-multipath/multipath/mutators/internal/wire"
)

// A process is a running outside mutator.
type process struct {
	path    string
	timeout time.Duration
	sockets string
	cmd     *exec.Cmd
	client  *plugin.Client
	rpc     *rpc.Client
	stderr  head
	stopped chan struct{}
}

// start leaves it to the caller to stop the process, even after an error.
func (p *process) start() (err error) {
	// A mutator that is killed cannot remove its own socket.
	if p.sockets, err = os.MkdirTemp("", "multipath-mutator-"); err != nil {
		return err
	}
	p.cmd = exec.Command(p.path)
	p.cmd.Env = append(os.Environ(), plugin.EnvUnixSocketDir+"="+p.sockets)
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: wire.Handshake,
		Plugins:         wire.Plugins(nil),
		Cmd:             p.cmd,
		SkipHostEnv:     true,
		StartTimeout:    p.timeout,
		Stderr:          &p.stderr,
		SyncStderr:      &p.stderr,
		Logger:          hclog.NewNullLogger(),
	})
	p.stopped = make(chan struct{})
	connected := make(chan error, 1)
	go func() {
		// Pdeathsig fires when the thread that forked ends, so this one must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		_, err := p.client.Start()
		connected <- err
		<-p.stopped
	}()
	if err := <-connected; err != nil {
		// go-plugin follows the cause with a page of guesses.
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("it did not start as a mutator of contract version %d: %.200s", wire.Handshake.ProtocolVersion, cause)
	}
	defer time.AfterFunc(p.timeout, p.kill).Stop()
	protocol, err := p.client.Client()
	if err != nil {
		return err
	}
	dispensed, err := protocol.Dispense(wire.Name)
	p.rpc, _ = dispensed.(*rpc.Client)
	return err
}

func (p *process) call(ctx context.Context, query []byte) ([]byte, error) {
	var reply []byte
	done := make(chan error, 1)
	// Not rpc.Client.Go, which blocks while a frozen process takes no more input.
	go func() { done <- p.rpc.Call(wire.Method, query, &reply) }()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-done:
		if _, refused := errors.AsType[rpc.ServerError](err); refused {
			return nil, fmt.Errorf("it returned an error: %w", err)
		}
		if err != nil {
			return nil, fmt.Errorf("it crashed: %w", err)
		}
		return reply, nil
	}
}

// kill ends the process and its children.
func (p *process) kill() {
	if p.cmd.Process != nil {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // fails only if all have ended
	}
}

// stop gives the process some time to end by itself, then kills it.
func (p *process) stop(grace time.Duration) {
	if p.client == nil {
		return
	}
	defer os.RemoveAll(p.sockets)
	defer close(p.stopped)
	ended := make(chan struct{})
	go func() {
		p.client.Kill()
		close(ended)
	}()
	wait := func(limit time.Duration) {
		select {
		case <-ended:
		case <-time.After(limit):
		}
	}
	wait(grace)
	p.kill()
	// Bounded, since a child that left the process group can hold the pipes open.
	wait(5 * time.Second)
}

// A head keeps the start of what is written to it, where a panic gives its cause.
type head struct {
	mu   sync.Mutex
	text []byte
}

func (h *head) Write(data []byte) (int, error) {
	const size = 400
	h.mu.Lock()
	defer h.mu.Unlock()
	h.text = append(h.text, data[:min(len(data), size-len(h.text))]...)
	return len(data), nil
}

func (h *head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.TrimSpace(string(h.text))
}
