package feedback

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cape-multipath/multipath/mutators/catalog"
)

const maxArguments = 32

// A call is one entry of CAPE's API log. Its fields hold JSON, in buffers that
// the next entry reuses, so that a call of no interest costs no allocation.
type call struct {
	api, caller, status, result []byte
	arguments                   [maxArguments]struct{ name, value []byte }
	count                       int
}

func (c *call) read(s *scanner) {
	c.api, c.caller, c.status, c.result, c.count = c.api[:0], c.caller[:0], c.status[:0], c.result[:0], 0
	s.object(func(key []byte) {
		switch string(key) {
		case "api":
			c.api = s.appendValue(c.api[:0], 128)
		case "caller":
			c.caller = s.appendValue(c.caller[:0], 32)
		case "status":
			c.status = s.appendValue(c.status[:0], 8)
		case "return":
			c.result = s.appendValue(c.result[:0], 32)
		case "arguments":
			if len(c.api) > 0 && !hasUse(unquoted(c.api)) {
				s.skip()
				return
			}
			s.array(func() { c.readArgument(s) })
		default:
			s.skip()
		}
	})
}

func hasUse(api []byte) bool {
	_, placesModule := moduleArguments[string(api)]
	return placesModule || catalog.LoggedAPIs()[string(api)] != nil
}

func (c *call) readArgument(s *scanner) {
	if c.count == maxArguments {
		s.skip()
		return
	}
	argument := &c.arguments[c.count]
	argument.name, argument.value = argument.name[:0], argument.value[:0]
	c.count++
	s.object(func(key []byte) {
		switch string(key) {
		case "name":
			argument.name = s.appendValue(argument.name[:0], 64)
		case "value":
			argument.value = s.appendValue(argument.value[:0], maxField)
		default:
			s.skip()
		}
	})
}

func (c *call) succeeded() bool { return string(c.status) != "false" }

// Text implements catalog.LoggedCall.
func (c *call) Text(name string) string {
	if name == "return" {
		return string(unquoted(c.result))
	}
	for i := range c.count {
		if argument := &c.arguments[i]; string(unquoted(argument.name)) == name {
			value := gjson.ParseBytes(argument.value)
			if value.IsArray() {
				value = value.Get("0")
			}
			return value.String()
		}
	}
	return ""
}

// Number implements catalog.LoggedCall.
func (c *call) Number(name string) uint64 { return number(c.Text(name)) }

// number reads a decimal or hexadecimal number, and undoes CAPE's sign
// extension of 32-bit values. Anything else is zero.
func number(text string) uint64 {
	base := 10
	if digits, ok := strings.CutPrefix(text, "0x"); ok {
		text, base = digits, 16
	}
	n, err := strconv.ParseUint(text, base, 64)
	switch {
	case err != nil:
		return 0
	case n>>31 == 1<<33-1:
		return n & 0xffffffff
	}
	return n
}
