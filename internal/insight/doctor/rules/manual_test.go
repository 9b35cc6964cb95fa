package rules_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules"
)

var update = flag.Bool("update", false, "rewrite the rules in docs/rules.md")

func TestManualHasTheRulesOwnText(t *testing.T) {
	const path, heading = "../../../../docs/rules.md", "\n## Rules\n"
	page := string(read(t, path))
	introduction, _, _ := strings.Cut(page, heading)
	want := introduction + heading
	for _, family := range rules.Families {
		want += fmt.Sprintf("\n### %s\n", family.Name)
		for _, rule := range family.Rules {
			want += describe(rule)
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if page != want {
		t.Error("docs/rules.md differs from the rules; run go test ./internal/insight/doctor/rules -run Manual -update")
	}
}

func describe(rule *doctor.Rule) string {
	text := fmt.Sprintf("\n#### %s\n\n%s\n\n- **Severity:** %s\n- **Fires:** %s\n", rule.ID, rule.Meaning, rule.Severity, rule.Fires)
	if rule.Quiet != "" {
		text += fmt.Sprintf("- **Quiet on:** %s\n", rule.Quiet)
	}
	if len(rule.Explains) > 0 {
		text += fmt.Sprintf("- **Explains:** %s\n", strings.Join(rule.Effects(), ", "))
	}
	return text + fmt.Sprintf("- **Advice:** %s\n", rule.Advice)
}
