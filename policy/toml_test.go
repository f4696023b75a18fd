package policy

import (
	"strings"
	"testing"
)

func TestPastedCharactersAreNamed(t *testing.T) {
	for _, line := range []string{"~packages = '.'", "packages~= '.'", "packages =~'.'", "packages = '.'~", "packages = ['.',~'./a']", "max_cost = 1~# é", "[[rule]]~", "[[~rule]]", "hot = {~percent = 1 }"} {
		for character, want := range map[string]string{"\u00a0": "U+00A0, a no-break space", "\u200b": "U+200B", "“": "U+201C '“', a curly quote"} {
			line := strings.Replace(line, "~", character, 1)
			if _, err := Parse("p.toml", []byte("[[rule]]\n"+line+"\n"), someChecks); err == nil || !strings.Contains(err.Error(), "p.toml:2: unexpected "+want) {
				t.Errorf("%q gives %v", line, err)
			}
		}
	}
}
