// Package wire is what multipath and an outside mutator say to each other: one
// net/rpc call, with a query going in and offers coming out, both as JSON.
package wire

import (
	"net/rpc"

	"github.com/hashicorp/go-plugin"
)

// Handshake holds the contract's version. A new JSON field leaves it as it is;
// any change that an older mutator would misread raises it.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  1,
	MagicCookieKey:   "MULTIPATH_PLUGIN",
	MagicCookieValue: "mutator",
}

// The names of the one plugin and its one call.
const (
	Name   = "mutator"
	Method = "Plugin.Offer"
)

// A Handler is the mutator's end of the call.
type Handler func(query []byte) (offers []byte, err error)

// Plugins returns what go-plugin serves or dispenses. The host, which passes
// nil, is dispensed an *rpc.Client.
func Plugins(h Handler) plugin.PluginSet { return plugin.PluginSet{Name: ends{h}} }

// Offer is the call, in the form that net/rpc wants.
func (h Handler) Offer(query []byte, offers *[]byte) (err error) {
	*offers, err = h(query)
	return err
}

type ends struct{ handler Handler }

func (e ends) Server(*plugin.MuxBroker) (any, error) { return e.handler, nil }

func (ends) Client(_ *plugin.MuxBroker, client *rpc.Client) (any, error) { return client, nil }
