package catalog

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write docs/apis.md")

func TestPageIsCurrent(t *testing.T) {
	const file = "../../docs/apis.md"
	if *update {
		require.NoError(t, os.WriteFile(file, []byte(wholePage()), 0o644))
	}
	written, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, wholePage(), string(written), "run: go test ./mutators/catalog -update")
}

var operators = map[Shape]string{
	Presence: "`succeed`, `fail`",
	Object:   "`succeed`, `fail`, `retarget` to another",
	Entry:    "`succeed`, `fail`, `retarget` to other data",
	Text:     "`retarget` to a text",
	Number:   "`retarget` to a number",
	Data:     "`retarget` to other data",
	List:     "`edit`",
	Delay:    "`time`",
	Call:     "`perturb`",
}

func wholePage() string {
	var page strings.Builder
	page.WriteString("# Families and APIs\n\n" +
		"This page is generated from `mutators/catalog` by `go test ./mutators/catalog -update`. " +
		"[The policy reference](policy.md) explains the operators, and [the hook layer's page](hooks.md) what passes by these APIs.\n\n" +
		"A `*` stands for the A and the W form. Other functions are covered too where they end in one of these, " +
		"as `_stat` ends in `GetFileAttributesExA`.\n")
	for _, s := range sections {
		fmt.Fprintf(&page, "\n## %s\n", strings.ToUpper(s.Name[:1])+s.Name[1:])
		s.writeFamilies(&page)
		s.writeActions(&page)
	}
	return page.String()
}

// names lists the APIs of the groups that keep chooses.
func (s *Section) names(keep func(Group) bool) string {
	var names []string
	for _, group := range s.Groups {
		for word := range strings.FieldsSeq(group.Names) {
			if name, _, _ := strings.Cut(word, "/"); keep(group) {
				names = append(names, "`"+name+"`")
			}
		}
	}
	return strings.Join(names, " ")
}

func (s *Section) writeFamilies(page *strings.Builder) {
	if len(s.Families) == 0 {
		return
	}
	page.WriteString("\n| family | the fact | subject | operators | APIs |\n|---|---|---|---|---|\n")
	for _, family := range s.Families {
		var apis []string
		for _, other := range sections {
			apis = append(apis, strings.Fields(other.names(func(g Group) bool { return g.Family == family.Name }))...)
		}
		fmt.Fprintf(page, "| `%s` | %s | %s | %s | %s |\n", family.Name, strings.Replace(family.Noun, "%s", "*subject*", 1),
			strings.NewReplacer(`\`, `\\`, "|", `\|`).Replace(family.Subject), operators[family.Shape], strings.Join(apis, " "))
	}
}

func (s *Section) writeActions(page *strings.Builder) {
	var rows []string
	for _, effect := range effects {
		if names := s.names(func(g Group) bool { return g.Effect == effect }); names != "" {
			rows = append(rows, fmt.Sprintf("| `%s` | %s |\n", effect, names))
		}
	}
	if names := s.names(func(g Group) bool { return g.Effect == "" && g.Family == "" }); names != "" {
		rows = append(rows, fmt.Sprintf("| also hooked | %s |\n", names))
	}
	if len(rows) > 0 {
		page.WriteString(strings.Join(slices.Insert(rows, 0, "\n| effect | APIs |\n|---|---|\n"), ""))
	}
}
