package chameleon

import (
	"encoding/hex"
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the answers in the vectors; saved policies then no longer replay")

// vectors is described in testdata/chameleon/README.md.
type vectors struct {
	Decisions []struct {
		Settings
		Lineage []int `json:"lineage"`
		Calls   []struct {
			Kind       int    `json:"kind"`
			Strategies Set    `json:"strategies"`
			Signature  bool   `json:"signature"`
			Want       string `json:"want"`
		} `json:"calls"`
	} `json:"decisions"`
	Amounts []struct {
		Site    string `json:"site"`
		Amount  Amount `json:"amount"`
		Choice  int    `json:"choice_of_5"`
		Delay   int64  `json:"delay_ms"`
		Length  int    `json:"length_of_4096"`
		Offset  int64  `json:"offset"`
		Garbled string `json:"garbled_80_zeros"`
	} `json:"amounts"`
	Paths []struct {
		Path         string   `json:"path"`
		Protect      []string `json:"protect"`
		Protected    bool     `json:"protected"`
		SystemBinary bool     `json:"system_binary"`
	} `json:"paths"`
}

func TestVectors(t *testing.T) {
	const file = "../../testdata/chameleon/vectors.json"
	frozen, err := os.ReadFile(file)
	require.NoError(t, err)
	var v vectors
	require.NoError(t, json.Unmarshal(frozen, &v))

	for _, d := range v.Decisions {
		thread := New(d.Settings)
		for _, nth := range d.Lineage {
			parent := thread
			for range nth {
				thread = parent.Child()
			}
		}
		for i, c := range d.Calls {
			want := []byte(c.Want)
			for n := range want {
				want[n] = '0' + byte(thread.Decide(Call{c.Kind, c.Strategies, c.Signature}))
			}
			d.Calls[i].Want = string(want)
		}
	}
	for i := range v.Amounts {
		a := &v.Amounts[i]
		a.Amount = AmountAt(a.Site)
		zeros := make([]byte, 80)
		a.Amount.Garble(zeros)
		a.Choice, a.Delay, a.Length = a.Amount.Choice(5), a.Amount.Delay().Milliseconds(), a.Amount.Length(4096)
		a.Offset, a.Garbled = a.Amount.Offset(), hex.EncodeToString(zeros)
	}
	for _, p := range v.Paths {
		assert.Equal(t, p.Protected, Protected(p.Path, p.Protect), p.Path)
		assert.Equal(t, p.SystemBinary, SystemBinary(p.Path), p.Path)
	}

	got, err := json.MarshalIndent(v, "", " ")
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile(file, append(got, '\n'), 0o644))
		return
	}
	assert.JSONEq(t, string(frozen), string(got))
}
