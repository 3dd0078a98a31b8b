package supervisor

import (
	"encoding/binary"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"github.com/cape-multipath/multipath/mutators/catalog"
)

const (
	maxAddress = 128 // sockaddr_storage
	dnsPort    = 53
)

// An address is the bytes of a sockaddr.
type address []byte

func (c *call) address(at, size uint64) address {
	if at == 0 {
		return nil
	}
	return c.memory.Read(at, int(min(uint32(size), maxAddress)))
}

func (a address) family() uint16 {
	if len(a) < 2 {
		return unix.AF_UNSPEC
	}
	return binary.LittleEndian.Uint16(a)
}

// host returns the part that holds an IP address, or nil.
func (a address) host() []byte {
	switch {
	case a.family() == unix.AF_INET && len(a) >= 8:
		return a[4:8]
	case a.family() == unix.AF_INET6 && len(a) >= 24:
		return a[8:24]
	}
	return nil
}

func (a address) port() uint16 { return binary.BigEndian.Uint16(a[2:]) }

func (a address) String() string {
	if ip, ok := netip.AddrFromSlice(a.host()); ok {
		return netip.AddrPortFrom(ip.Unmap(), a.port()).String()
	}
	if a.family() != unix.AF_UNIX || len(a) < 3 {
		return ""
	}
	if a[2] == 0 {
		return "@" + strings.TrimRight(string(a[3:]), "\x00")
	}
	return unix.ByteSliceToString(a[2:])
}

// name remembers the address in a connect or bind for the socket's later calls.
func (c *call) name() address {
	a := c.address(c.args[1], c.args[2])
	if len(c.peers) >= maxRemembered {
		clear(c.peers)
	}
	c.target = a.String()
	c.peers[c.opened(c.integer(0))] = c.target
	return a
}

func (c *call) connectAction() action {
	a := c.name()
	switch {
	case a.host() != nil:
		// The resolver connects to port 0 to learn its own address, and sends nothing.
		return action{effect: catalog.NetConnect, target: c.target, indirect: a.port() == dnsPort || a.port() == 0}
	case c.target != "" && !strings.Contains(c.target, "/nscd/"):
		return action{effect: catalog.Other, target: c.target}
	}
	return action{}
}

func (c *call) bindAction() action {
	switch a := c.name(); {
	case a.host() != nil && a.port() != 0:
		return action{effect: catalog.NetListen, target: c.target}
	case a.family() == unix.AF_UNIX: // as samples use a mutex on Windows
		return action{effect: catalog.MutexCreate, target: c.target}
	}
	return action{}
}

func (c *call) listenAction() action {
	if peer := c.peers[c.opened(c.integer(0))]; isHost(peer) {
		return action{effect: catalog.NetListen, target: peer}
	}
	return action{}
}

func isHost(peer string) bool {
	_, err := netip.ParseAddrPort(peer)
	return err == nil
}

func (c *call) sendAction() action {
	peer := c.destination().String()
	if peer == "" {
		peer = c.peers[c.opened(c.integer(0))]
	}
	to, err := netip.ParseAddrPort(peer)
	if err != nil {
		return action{}
	}
	if to.Port() == dnsPort {
		var parser dnsmessage.Parser
		first := c.firstSegment()
		if _, err := parser.Start(c.memory.Read(first.Address, int(min(first.Size, 512)))); err == nil {
			if q, err := parser.Question(); err == nil {
				return action{effect: catalog.NetResolve, target: strings.TrimSuffix(q.Name.String(), ".")}
			}
		}
	}
	return action{effect: catalog.NetSend, target: peer}
}

func (c *call) destination() address {
	if c.number == unix.SYS_SENDTO {
		return c.address(c.args[4], c.args[5])
	}
	var m message
	c.load(c.args[1], &m)
	return c.address(m.Name, m.NameSize)
}

// honeypot is that of the policy's random rule, which pinned rules share.
func (c *call) honeypot() netip.Addr {
	for _, r := range c.rules[catalog.Calls] {
		if r.Random != nil && r.Random.Honeypot != "" {
			ip, _ := netip.ParseAddr(r.Random.Honeypot) // the policy is valid
			return ip
		}
	}
	return netip.Addr{}
}

// diverted returns the address of a connect or bind with the honeypot for its
// host, or nil where there is no honeypot of its family.
func (c *call) diverted() address {
	a, honeypot := c.address(c.args[1], c.args[2]), c.honeypot()
	if mapped := honeypot.As16(); honeypot.IsValid() && (len(a.host()) == len(mapped) || len(a.host()) == 4 && honeypot.Is4()) {
		copy(a.host(), mapped[len(mapped)-len(a.host()):])
		return a
	}
	return nil
}
