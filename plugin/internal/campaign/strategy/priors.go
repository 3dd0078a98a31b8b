package strategy

import (
	_ "embed"
	"encoding/json"
	"strings"
	"sync"

	"github.com/cape-multipath/multipath/mutators/policy"
)

// Priors say how often an operator on an API has mattered in real samples.
// Their keys come from PriorKey.
type Priors map[string]Prior

// A Prior holds odds relative to the average operator, which has 1.
type Prior struct {
	// Opens is how often hidden activity needs the operator, and Blocks how
	// often the operator keeps it hidden.
	Opens  float64 `json:"opens"`
	Blocks float64 `json:"blocks"`
}

// PriorKey names an operator on an API, with the A, W and Ex forms as one.
func PriorKey(api string, op policy.Op) string {
	if n := len(api) - 1; n > 0 && (api[n] == 'A' || api[n] == 'W') {
		api = api[:n]
	}
	return strings.TrimSuffix(api, "Ex") + " " + string(op)
}

func (p Priors) of(api string, op policy.Op) Prior {
	if prior, ok := p[PriorKey(api, op)]; ok {
		return prior
	}
	return Prior{Opens: 1, Blocks: 1}
}

// priorsJSON is the output of `multipath bench --fit MODELS`.
//
//go:embed priors.json
var priorsJSON []byte

var builtInPriors = sync.OnceValue(func() Priors {
	var priors Priors
	if err := json.Unmarshal(priorsJSON, &priors); err != nil {
		panic(err)
	}
	return priors
})
