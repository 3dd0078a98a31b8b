package mutators

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/cape-multipath/multipath/mutators/internal/wire"
	"github.com/cape-multipath/multipath/mutators/policy"
)

// Serve makes this program an outside mutator. Call it from main: it returns
// when multipath has no more to ask. Offer may be called from several
// goroutines at once. docs/mutators.md has the rest.
func Serve(m Mutator) {
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: wire.Handshake,
		// go-plugin's own chatter would bury what the mutator writes to stderr.
		Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Error}),
		Plugins: wire.Plugins(func(query []byte) ([]byte, error) {
			var q policy.Query
			if err := json.Unmarshal(query, &q); err != nil {
				return nil, err
			}
			offers, err := m.Offer(context.Background(), q)
			if err != nil {
				return nil, err
			}
			return json.Marshal(offers)
		}),
	})
}
