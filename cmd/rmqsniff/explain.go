package main

import (
	"bufio"
	"slices"
	"strings"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules"
	"rmqsniff/internal/present/diagnosis"
	"rmqsniff/internal/run"
	"rmqsniff/internal/textfmt/spelling"
)

func ruleIDs() []string {
	var ids []string
	for _, rule := range rules.All() {
		ids = append(ids, rule.ID)
	}
	return ids
}

func explainRules(id string) error {
	chosen := rules.All()
	if id != "all" {
		chosen = slices.DeleteFunc(chosen, func(rule *doctor.Rule) bool { return !strings.EqualFold(rule.ID, id) })
	}
	if len(chosen) == 0 {
		return unknownRule(id)
	}
	printer := diagnosis.Printer{Out: bufio.NewWriter(run.Stdout())}
	for i, rule := range chosen {
		if i > 0 {
			printer.Out.WriteByte('\n')
		}
		printer.Explain(rule)
	}
	return printer.Out.Flush()
}

func unknownRule(id string) error {
	nearest := spelling.Nearest(id, ruleIDs())
	if nearest != "" {
		return usageError("there is no rule %q; did you mean %s?", id, nearest)
	}
	return usageError("--explain takes all, or one of: %s", strings.Join(ruleIDs(), ", "))
}
