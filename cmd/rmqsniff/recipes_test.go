package main

import (
	"regexp"
	"strings"
	"testing"

	"rmqsniff/internal/testkit/clitest"
)

// answers has the recipes in their order, each with a pattern for its output. In that, a run of blanks is one space.
var answers = []struct{ question, pattern string }{
	{
		question: "What is in this capture?",
		pattern:  `(?s)\nPULL_MESSAGE 143 .*\nSEND_MESSAGE_V2 83 .*\ntotal 385 `,
	},
	{
		question: "It was fine yesterday. What changed?",
		pattern:  `(?s)slower sends to orders: 20\d times.*gone consumer group audit.*new producer group loader`,
	},
	{
		question: "Who is 10.20.1.1?",
		pattern:  `\n10.20.1.1 \(checkout-7\) 10.20.0.21:10911 \(broker-a\) 83 `,
	},
	{
		question: "What is failing, and for whom?",
		pattern:  `^.*\n10.20.1.1 GET_ROUTEINFO_BY_TOPIC refunds TOPIC_NOT_EXIST 20 .*\n$`,
	},
	{
		question: "The application says 2 s, and the broker says 5 ms. Where did the time go?",
		pattern:  `(?s)1.86 s █{24}.*(1.6\d s [\d.]+ ms ▒{20}.*){5}Both ends show`,
	},
	{
		question: "Which sends were slow?",
		pattern:  `^\S+ broker-a order-\d+ 1746.467\n\S+ broker-a order-\d+ 1399.897\n$`,
	},
	{
		question: "Which broker is slow?",
		pattern:  `\nbroker-a .* 1.75 s .*\nbroker-b .* 57.6 ms `,
	},
	{
		question: "When was it slow?",
		pattern:  `\n17:18:20 .* 65.0 ms .*█\S*\n17:18:30 .* 1.57 s .*█`,
	},
	{
		question: "Which requests were never answered?",
		pattern:  `^175 .* SEND_MESSAGE_V2 unanswered orders checkout q2 order-1039 62 B\n$`,
	},
	{
		question: "Which messages must I send again?",
		pattern:  `^(.* SERVICE_NOT_AVAILABLE 3 no .*\n){20}$`,
	},
	{
		question: "How do I get these messages back?",
		pattern:  `^(order-\d+\n){20}{"frame":.*"stored":"no",.*"file":"\d+-1.json"}\n$`,
	},
	{
		question: "How do I get dead letters back?",
		pattern:  `^order-1007\n{"id":"order-1007","item":"café crème",.*}$`,
	},
	{
		question: "Which message has the order with this id?",
		pattern:  `(?s)^sent order-1007 \d+\n(delivered order-1007 \d+\n){3}order-1007 topic orders .*moved to %DLQ%billing`,
	},
	{
		question: "What happened to this order?",
		pattern:  `(?s)sent to orders(.*delivered to billing.*sent back){3}.*moved to %DLQ%billing \(inferred`,
	},
	{
		question: "How long until a message is consumed?",
		pattern:  `Age p50 .* Wait max Commit p50 .*\nbilling 103 .*\nshipping 26 `,
	},
	{
		question: "Which is the hot key?",
		pattern:  `^keys .*\norder-1007 4 `,
	},
	{
		question: "Which are the largest messages?",
		pattern:  `^invoice-1000 zstd 6008\n(invoice-100[12] zstd \d+\n){2}$`,
	},
	{
		question: "Which messages mention this text?",
		pattern:  `^invoice-1000\n(order-\d+\n)+$`,
	},
	{
		question: "Which messages are being retried?",
		pattern:  `^billing order-1007 1\nbilling order-1007 2\n$`,
	},
	{
		question: "How did the transactions end?",
		pattern:  `^\S+ commit \w+\n\S+ rollback \w+\n\S+ still unknown \w+\n\S+ commit \w+, after a check\n$`,
	},
	{
		question: "Who writes to this topic?",
		pattern:  `\n10.20.1.1 checkout 80 .*\n10.20.1.1 invoices 3 .*\ntotal 83 `,
	},
	{
		question: "Who reads this topic?",
		pattern:  `\nbilling 10.20.2.1 .*\n(shipping 10.20.3.[12] .*\n){2}total `,
	},
	{
		question: "What does each member of a group subscribe to?",
		pattern:  `(?s)10.20.1.11 billing consumes orders \[created\].*10.20.1.12 billing consumes orders \[paid\]`,
	},
	{
		question: "Which client libraries are in use?",
		pattern:  `\n(GO 4.5.2 10.20.1.[123] .*\n){3}total `,
	},
	{
		question: "Who breaks if I upgrade?",
		pattern:  `^language .*\n(GO 4.5.2 10.20.1.[123] .*\n)+total `,
	},
	{
		question: "How much room do I need?",
		pattern:  `(?s)Bytes/s Peak/s Peak bytes/s\norders pull .*\norders send 83 `,
	},
	{
		question: "Where does the name server send clients for this topic?",
		pattern:  `^broker-a 10.20.0.21:10911, 2 queues\n$`,
	},
	{
		question: "What exactly is in this frame?",
		pattern:  `(?s)^Record 187 .*UNIQ_KEY 0A1401014BE84E0E2F2A7F4F55DD0007.* 000000 00 00 02 0c `,
	},
	{
		question: "How do I get the sends into a spreadsheet?",
		pattern:  `^\x{feff}time,topic,keys,result,latency\n\S+,stock,sku-1000,SUCCESS,65.031\n\S+,stock,sku-1001,SUCCESS,65.031\n$`,
	},
	{
		question: "How do I pass on only the traffic that matters?",
		pattern:  `^sent order-1007\n(delivered order-1007\n){3}$`,
	},
}

type recipe struct{ question, commands string }

func readRecipes(t *testing.T, name string) []recipe {
	t.Helper()
	page := readPage(t, name)
	var recipes []recipe
	for _, match := range regexp.MustCompile("(?s)\n### ([^\n]+)\n\n```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
		recipes = append(recipes, recipe{question: match[1], commands: match[2]})
	}
	blocks := strings.Count(page, "```sh")
	if len(recipes) != len(answers) || blocks != len(answers) {
		t.Fatalf("%s has %d recipes in %d blocks, and there are %d answers", name, len(recipes), blocks, len(answers))
	}
	return recipes
}

func TestEveryRecipeAnswersItsQuestionInBothLanguages(t *testing.T) {
	clitest.Need(t, "head")
	blanks := regexp.MustCompile(`[ \t]+`)
	for _, page := range []string{"docs/recipes.md", "docs/recipes.zh-CN.md"} {
		t.Run(page, func(t *testing.T) { // each in a checkout of its own, as recipes make files
			recipes := readRecipes(t, page)
			enterCheckout(t)
			for i, answer := range answers {
				r := recipes[i]
				if page == "docs/recipes.md" && r.question != answer.question {
					t.Fatalf("recipe %d asks %q, and its answer is for %q", i+1, r.question, answer.question)
				}
				got := blanks.ReplaceAllString(clitest.Run(t, "", "sh", "-ec", r.commands), " ")
				if !regexp.MustCompile(answer.pattern).MatchString(got) {
					t.Errorf("%s\n%.3000s\nwant %s", r.question, got, answer.pattern)
				}
			}
		})
	}
}
