package policy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// A node is a well-formed JSON value that knows its place in the file, which
// encoding/json does not report for unknown fields or a rule's own errors.
type node struct {
	name   string // in lower case; empty for an item of a list
	text   json.RawMessage
	offset int
}

type locatedError struct {
	error
	offset int
}

func (e *locatedError) Unwrap() error { return e.error }

func (n node) errorf(format string, args ...any) error {
	return &locatedError{fmt.Errorf(format, args...), n.offset}
}

// children yields the members of an object or the items of a list.
func (n node) children() iter.Seq[node] {
	return func(yield func(node) bool) {
		decoder := json.NewDecoder(bytes.NewReader(n.text))
		opening, _ := decoder.Token()
		for decoder.More() {
			var child node
			if opening == json.Delim('{') {
				token, _ := decoder.Token()
				name, _ := token.(string)
				child.name = strings.ToLower(name)
			}
			if decoder.Decode(&child.text) != nil {
				return
			}
			child.offset = n.offset + int(decoder.InputOffset()) - len(child.text)
			if !yield(child) {
				return
			}
		}
	}
}

// member returns the member of that name or, failing that, n itself.
func (n node) member(name string) (node, bool) {
	for child := range n.children() {
		if child.name == name {
			return child, true
		}
	}
	return n, false
}

// decode is json.Unmarshal, but refuses unknown and repeated fields, and says
// where and why in a user's words.
func (n node) decode(target any) error {
	value := reflect.ValueOf(target).Elem()
	if value.Kind() == reflect.Pointer && string(n.text) != "null" {
		value.Set(reflect.New(value.Type().Elem()))
		value = value.Elem()
	}
	if value.Kind() == reflect.Struct {
		return n.decodeFields(value)
	}
	if json.Unmarshal(n.text, target) != nil {
		return n.errorf("%q must be %s", n.name, expected[value.Kind()])
	}
	return nil
}

var expected = map[reflect.Kind]string{
	reflect.String:  "text in double quotes",
	reflect.Slice:   `a list of texts, such as ["a.exe"]`,
	reflect.Bool:    "true or false",
	reflect.Int:     "a whole number",
	reflect.Uint32:  "a whole number from 0 to 4294967295",
	reflect.Float64: "a number",
}

func (n node) decodeFields(target reflect.Value) error {
	if !bytes.HasPrefix(bytes.TrimSpace(n.text), []byte("{")) {
		return n.errorf("expected fields in curly brackets")
	}
	var names []string
	for field := range target.Type().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	seen := make([]bool, len(names))
	for child := range n.children() {
		i := slices.Index(names, child.name)
		if i < 0 {
			return child.errorf("%w", unknown("field", child.name, names))
		}
		if seen[i] {
			return child.errorf("%q is given twice", child.name)
		}
		seen[i] = true
		if err := child.decode(target.Field(i).Addr().Interface()); err != nil {
			return err
		}
	}
	return nil
}
