package integrations

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gcgate/gcgate/internal/checks"
	"github.com/gcgate/gcgate/policy"
)

const schemaFile = "../../gcgate.schema.json"

func TestSchemaListsEveryKeyAndCheck(t *testing.T) {
	type described struct{ Const, Description string }
	var schema struct {
		Definitions struct {
			Rule  struct{ Properties map[string]described }
			Check struct{ OneOf []described }
		}
	}
	must(t, json.Unmarshal(readFile(t, schemaFile), &schema))
	keys := schema.Definitions.Rule.Properties
	if got, want := slices.Sorted(maps.Keys(keys)), slices.Sorted(slices.Values(policy.RuleKeys(checks.Grammar()))); !slices.Equal(got, want) {
		t.Errorf("the schema has the keys\n%q, and the decoder\n%q", got, want)
	}
	var required []described
	for _, c := range checks.All() {
		want := "Holds when " + c.Summary + "."
		if c.Argument == policy.NoArgument {
			required = append(required, described{c.Name, want})
		} else if got := keys[c.Name].Description; got != want {
			t.Errorf("the schema describes %s as %q, want %q", c.Name, got, want)
		}
	}
	got := slices.SortedFunc(slices.Values(schema.Definitions.Check.OneOf), func(a, b described) int { return strings.Compare(a.Const, b.Const) })
	if !slices.Equal(got, required) {
		t.Errorf("the schema lets require have\n%q, want\n%q", got, required)
	}
}

func TestSchemaAgreesWithParse(t *testing.T) {
	const (
		rule     = "[[rule]]\n"
		selects  = rule + "packages = ['./...']\n"
		complete = selects + "require = ['nobounds']\n"
	)
	good := []string{
		"", complete, complete + complete,
		rule + "packages = '.'\nrequire = 'inline'\nfuncs = '(*T).M'",
		rule + "hot = { profile = 'default.pgo' }\nrequire = ['inline']",
		complete + "hot = { profile = 'cpu.pprof', percent = 99.5 }",
		complete + "name = 'n'\nlevel = 'warning'\nwhen = 'amd64 && go1.27'\nin = 'loops'\ntrust = ['sync.Pool.Get']\nexclude = []",
		selects + "require = []\nmax_cost = 0",
	}
	bad := []string{
		"rules = []", "[rule]\nname = 'n'", "packages = ['.']", rule, selects, selects + "require = []",
		rule + "require = ['inline']",
		rule + "packages = []\nrequire = ['inline']",
		rule + "packages = ['/abs']\nrequire = ['inline']",
		rule + "packages = ['C:/abs']\nrequire = ['inline']",
		rule + "packages = ['-flag']\nrequire = ['inline']",
		selects + "require = ['inlined']", selects + "max_cost = -1", selects + "max_cost = 2147483648",
		complete + "func = ['F']", complete + "level = 'info'", complete + "in = 'loop'",
		complete + "hot = {}", complete + "hot = { profile = 'p', share = 1 }",
		complete + "hot = { profile = 'p', percent = 0 }", complete + "hot = { profile = 'p', percent = 101 }",
		complete + "hot = { profile = 'p', percent = '80' }",
	}
	// For these the decoder is the judge, so that a new key or check is tried without an edit here.
	var either []string
	values := []string{"1", "1.5", "true", "''", "'linux'", "[]", "['F']", "['']", "[1]", "{}"}
	for _, key := range policy.RuleKeys(checks.Grammar()) {
		for _, value := range values {
			either = append(either,
				rule+"hot = { profile = 'p' }\nmax_size = 1\n"+key+" = "+value,
				complete+key+" = "+value,
				selects+key+" = "+value,
				selects+"in = 'loops'\n"+key+" = "+value)
		}
	}
	for _, c := range checks.All() {
		require := "require = ['" + c.Name + "']\n"
		either = append(either, selects+require, selects+require+"in = 'loops'", complete+c.Name+" = true")
	}

	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	must(t, err)
	for _, text := range slices.Concat(good, bad, either) {
		_, parseErr := policy.Parse(policy.FileName, []byte(text), checks.Grammar())
		if parseErr == nil && slices.Contains(bad, text) || parseErr != nil && slices.Contains(good, text) {
			t.Errorf("Parse returns %v for\n%s", parseErr, text)
		}
		if schemaErr := validate(schema, text); (schemaErr == nil) != (parseErr == nil) {
			t.Errorf("for\n%s\nParse says: %v\nthe schema says: %v", text, parseErr, schemaErr)
		}
	}
}

// validate does what an editor does: it reads TOML as JSON's data model.
func validate(schema *jsonschema.Schema, text string) error {
	document := map[string]any{}
	if err := toml.Unmarshal([]byte(text), &document); err != nil {
		return err
	}
	data, err := json.Marshal(document)
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}
