package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSize is the size in bytes of the largest policy file.
const maxSize = 4 << 20

// Load reads and validates a policy file.
func Load(path string) (Policy, error) {
	file, err := os.Open(path)
	if err != nil {
		return Policy{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return Policy{}, err
	}
	p, err := Parse(data)
	if err != nil {
		return Policy{}, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// Parse reads and validates a policy as a person wrote it. An error names the
// line and the cause.
func Parse(data []byte) (Policy, error) {
	if len(data) > maxSize {
		return Policy{}, fmt.Errorf("the policy is larger than the limit of %d MiB", maxSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return Policy{}, err
	}
	p, err := parse(text)
	if located, ok := errors.AsType[*locatedError](err); ok {
		line := 1 + bytes.Count(text[:located.offset], []byte("\n"))
		return Policy{}, fmt.Errorf("line %d: %w", line, err)
	}
	return p, err
}

func parse(text []byte) (Policy, error) {
	if err := checkSyntax(text); err != nil {
		return Policy{}, err
	}
	list, err := ruleList(node{text: text})
	if err != nil {
		return Policy{}, err
	}
	var p Policy
	var nodes []node
	for n := range list.children() {
		if len(nodes) == maxRules {
			return Policy{}, n.errorf("%w", errTooManyRules)
		}
		var r Rule
		if err := n.decode(&r); err != nil {
			return Policy{}, fmt.Errorf("rule %d: %w", len(nodes)+1, err)
		}
		p.Rules, nodes = append(p.Rules, r.tidy()), append(nodes, n)
	}
	i, err := p.firstInvalid()
	if err == nil {
		i, err = p.firstContradiction()
	}
	if err != nil {
		at := nodes[i]
		if invalid, ok := errors.AsType[*fieldError](err); ok {
			at, _ = at.member(invalid.field)
		}
		return Policy{}, at.errorf("%w", err)
	}
	return p, nil
}

const backslashAdvice = `write each backslash twice, as in "C:\\dir\\a.cfg"`

func checkSyntax(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return errors.New("the policy is empty")
	}
	// The JSON decoder would quietly turn such bytes into another path.
	for offset := 0; offset < len(text); {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size == 1 {
			return node{offset: offset}.errorf("the text is not UTF-8: save the file as UTF-8")
		}
		offset += size
	}
	err := json.Unmarshal(text, new(json.RawMessage))
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return err
	}
	at := node{offset: max(0, int(syntax.Offset)-1)}
	if strings.Contains(err.Error(), "escape") {
		return at.errorf("a lone backslash: %s", backslashAdvice)
	}
	return at.errorf("not valid JSON: %w", err)
}

// ruleList returns the rules of a file in a format that this release reads.
func ruleList(root node) (node, error) {
	// The format comes first, since a newer one may well have unknown fields.
	format, ok := root.member("format")
	if !ok {
		return node{}, root.errorf(`a policy has the form {"format": %d, "rules": [...]}, and this has no "format"`, Format)
	}
	var number int
	if err := format.decode(&number); err != nil {
		return node{}, err
	}
	if err := checkFormat(number); err != nil {
		return node{}, format.errorf("%w", err)
	}
	var outline struct {
		Format int             `json:"format"`
		Rules  json.RawMessage `json:"rules"`
	}
	if err := root.decode(&outline); err != nil {
		return node{}, err
	}
	list, ok := root.member("rules")
	if !ok || list.text[0] != '[' {
		return node{}, list.errorf(`"rules" must be a list in square brackets`)
	}
	return list, nil
}

func checkFormat(format int) error {
	switch {
	case format > Format:
		return fmt.Errorf("the policy has format %d, and this release reads up to format %d: upgrade multipath", format, Format)
	case format < 1:
		return fmt.Errorf(`there is no policy format %d: write "format": %d`, format, Format)
	}
	return nil
}

var paddedOffset = regexp.MustCompile(`\+0x0+([0-9a-f])`)

// tidy returns the rule with its keywords spelled as the rest of multipath
// compares them.
func (r Rule) tidy() Rule {
	r.Family, r.Op, r.Type = keyword(r.Family), keyword(r.Op), keyword(r.Type)
	r.Site = Site(paddedOffset.ReplaceAllString(string(keyword(r.Site)), "+0x$1"))
	if r.Type == "text" {
		r.Type = Text
	}
	if r.Op == Perturb || r.Type == Bytes {
		r.Value = keyword(r.Value)
	}
	return r
}

func keyword[S ~string](s S) S { return S(strings.ToLower(strings.TrimSpace(string(s)))) }

type stored struct {
	Format int    `json:"format"`
	Rules  []Rule `json:"rules"`
}

// MarshalJSON returns the policy's file, indented for people to read and edit.
func (p Policy) MarshalJSON() ([]byte, error) {
	var file bytes.Buffer
	encoder := json.NewEncoder(&file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(stored{Format, append([]Rule{}, p.Rules...)})
	return file.Bytes(), err
}

// UnmarshalJSON reads back what MarshalJSON wrote. It checks only the format
// number: use Parse for a policy that comes from outside.
func (p *Policy) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var file stored
	if err := json.Unmarshal(data, &file); err != nil {
		return err
	}
	if err := checkFormat(file.Format); err != nil {
		return err
	}
	p.Rules = append([]Rule(nil), file.Rules...)
	return nil
}
