package policy

import (
	"encoding/json"
	"strconv"
	"strings"
)

// Uint returns the value as a number, if it is one.
func (v Value) Uint() (uint64, bool) {
	digits, base := string(v), 10
	if hex, ok := strings.CutPrefix(strings.ToLower(digits), "0x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 64)
	return n, err == nil
}

// UnmarshalJSON reads a string, or a number as it is written.
func (v *Value) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && strings.ContainsRune("-0123456789", rune(data[0])) {
		*v = Value(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(v))
}
