package main

import (
	"bufio"
	"os"
	"slices"
	"strings"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/present/diagnosis"
	"rmqsniff/internal/textfmt/spelling"
)

func ruleIDs() []string {
	var ids []string
	for _, rule := range doctor.Rules() {
		ids = append(ids, rule.ID)
	}
	return ids
}

func explainRules(id string) error {
	rules := doctor.Rules()
	if id != "all" {
		rules = slices.DeleteFunc(rules, func(rule doctor.Rule) bool { return !strings.EqualFold(rule.ID, id) })
	}
	if len(rules) == 0 {
		return unknownRule(id)
	}
	printer := diagnosis.Printer{Out: bufio.NewWriter(os.Stdout)}
	for i, rule := range rules {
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
