package doctor

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/codec"
)

func commandsOf(f Finding) []string {
	var commands []string
	for _, step := range f.Steps() {
		if step.IsCommand {
			commands = append(commands, step.Text)
		}
	}
	return commands
}

// twoBrokers is the route of a topic on two brokers, with 16 queues on the first.
func twoBrokers(perm, queuesOfSecond int) codec.Draft {
	return okWith(fmt.Sprintf(`{"brokerDatas":[{"brokerAddrs":{0:%q},"brokerName":"a"},{"brokerAddrs":{0:%q},"brokerName":"b"}],"queueDatas":[`+
		`{"brokerName":"a","perm":%[4]d,"readQueueNums":16,"writeQueueNums":16},{"brokerName":"b","perm":%[4]d,"readQueueNums":%[3]d,"writeQueueNums":%[3]d}]}`,
		brokerA, brokerB, queuesOfSecond, perm))
}

func fromRelease(version int32, response codec.Draft) codec.Draft {
	response.Version = version
	return response
}

func pullGets(remark string) func(*scene) {
	return repeats(1, 0, brokerA, pull("orders", 0), refused(codec.NoPermission, remark))
}

// readingSubcommands is those of mqadmin that change nothing in a cluster.
var readingSubcommands = []string{
	"clusterList", "consumerConnection", "consumerProgress", "consumerStatus", "getBrokerConfig", "getConsumerConfig",
	"haStatus", "listAcl", "printMsg", "queryMsgByOffset", "topicRoute", "topicStatus",
}

// changeWithArguments matches a subcommand that writes, if it is given as more than a name.
var changeWithArguments = regexp.MustCompile(`\b(update|delete|reset|wipe|add|create|clean|skip|clone)[A-Z]\w* +-\w`)

func checkOnlyReads(t *testing.T, f Finding) {
	t.Helper()
	for _, command := range commandsOf(f) {
		words := strings.Fields(command)
		if words[0] != "mqadmin" || !slices.Contains(readingSubcommands, words[1]) {
			t.Errorf("%s offers %s", f.Rule, command)
		}
	}
	if changeWithArguments.MatchString(f.Advice) {
		t.Errorf("%s spells out a change: %s", f.Rule, f.Advice)
	}
}

// The source is searched, so that advice which no story reaches is held to this too.
func TestNoAdviceOffersACommandThatWrites(t *testing.T) {
	call := regexp.MustCompile(`\.mqadmin\("?(\w*)`)
	calls := 0
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source := string(read(t, path))
		for _, match := range call.FindAllStringSubmatch(source, -1) {
			calls++
			if !slices.Contains(readingSubcommands, match[1]) {
				t.Errorf("%s offers mqadmin %s", path, match[1])
			}
		}
		if changeWithArguments.MatchString(source) {
			t.Errorf("%s spells out %s", path, changeWithArguments.FindString(source))
		}
		return nil
	})
	if err != nil || calls == 0 {
		t.Errorf("found %d commands, %v", calls, err)
	}
}

func TestRulesSayWhatAChangeNeedsFirst(t *testing.T) {
	for rule, words := range map[*Rule][]string{
		brokerNameClash: {"drain", "empty"},
		consumerLag:     {"consumeThreadMin", "consumeThreadMax"},
		pullsPaused:     {"maxTransferCountOnMessageInMemory"},
		popRedelivery:   {"300 s"},
		timerIgnored:    {"__STARTDELIVERTIME"},
	} {
		for _, word := range words {
			if !strings.Contains(rule.Advice, word) {
				t.Errorf("%s does not say %q", rule.ID, word)
			}
		}
	}
}

func TestCommandIsAimedAtTheFindingsOwnCluster(t *testing.T) {
	const otherNameServer = "10.0.9.10:9876"
	for name, test := range map[string]struct {
		listedBy string
		want     string
	}{
		"its name server is the second": {listedBy: otherNameServer, want: "mqadmin topicRoute -t orders -n " + otherNameServer},
		"its name server is not seen":   {want: "mqadmin topicRoute -t orders"},
	} {
		t.Run(name, func(t *testing.T) {
			findings := diagnose(t, func(s *scene) {
				s.dial(app2, nameServer).call(lookUp("orders"), route(brokerB, 6))
				if test.listedBy != "" {
					s.dial(app1, test.listedBy).call(lookUp("orders"), route(brokerA, 6))
				}
				s.dial(app1, brokerA).call(send("orders"), refused(codec.TopicNotExist, ""))
			}).Findings()
			if len(findings) != 1 || !slices.Equal(commandsOf(findings[0]), []string{test.want}) {
				t.Errorf("got %v", findings)
			}
		})
	}
}

// Each of these commands has been run on RocketMQ 4.9.7 and 5.3.3, except haStatus, which 4.9 lacks.
func TestAdviceFitsTheRefusal(t *testing.T) {
	const version497, version533 = 407, 479
	for _, test := range []struct {
		name     string
		play     func(*scene)
		commands []string
		says     string
	}{
		{
			name:     "read-only topic",
			play:     repeats(6, time.Second, nameServer, lookUp("orders"), twoBrokers(4, 16)),
			commands: []string{"mqadmin topicRoute -t orders -n 10.0.0.10:9876"},
			says:     "addWritePerm",
		},
		{
			name:     "too few copies",
			play:     sendGets(codec.SystemError, "in-sync replicas not enough"),
			commands: []string{"mqadmin haStatus -b 10.0.0.21:10911"},
			says:     "minInSyncReplicas",
		},
		{
			name:     "disabled group",
			play:     pullGets("subscription group no permission, billing"),
			commands: []string{"mqadmin getConsumerConfig -g billing"},
			says:     "replaces all settings",
		},
		{
			name:     "lite pull switched off",
			play:     pullGets("the broker[10.0.0.21] for lite pull consumer is forbidden"),
			commands: []string{"mqadmin getBrokerConfig -b 10.0.0.21:10911"},
			says:     "NAMESRV_ADDR",
		},
		{
			name: "group barred from a topic",
			play: pullGets("the consumer group[billing] is forbidden for topic[orders]"),
			says: "barred this group",
		},
		{
			name: "send to a system topic",
			play: sendGets(codec.NoPermission, "Sending message to topic[SCHEDULE_TOPIC_XXXX] is forbidden."),
			says: "the broker's own",
		},
		{
			name: "compacted topic",
			play: sendGets(codec.MessageIllegal, "Required message key is missing"),
			says: "give every message a key",
		},
		{
			name:     "no slave on release 5",
			play:     repeats(1, 0, brokerA, send("orders"), fromRelease(version533, refused(codec.SlaveNotAvailable, ""))),
			commands: []string{"mqadmin haStatus -b 10.0.0.21:10911"},
		},
		{
			name:     "no slave on release 4",
			play:     repeats(1, 0, brokerA, send("orders"), fromRelease(version497, refused(codec.SlaveNotAvailable, ""))),
			commands: []string{"mqadmin clusterList"},
		},
		{
			name:     "name that would be a command",
			play:     repeats(1, 0, brokerA, send("a`b; rm x`"), refused(codec.TopicNotExist, "")),
			commands: []string{"mqadmin topicRoute -t NAME"},
		},
		{
			name:     "name with a pipe",
			play:     repeats(1, 0, brokerA, send("a|b"), refused(codec.TopicNotExist, "")),
			commands: []string{"mqadmin topicRoute -t 'a|b'"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			findings := diagnose(t, test.play).Findings()
			if len(findings) != 1 {
				t.Fatalf("got %v", findings)
			}
			f := findings[0]
			if !slices.Equal(commandsOf(f), test.commands) || !strings.Contains(f.Advice, test.says) {
				t.Errorf("got %s", f.Advice)
			}
		})
	}
}

func TestAdviceFitsWhoRefusedAndWhy(t *testing.T) {
	for name, test := range map[string]struct{ says, never string }{
		"grpc-two-days":          {says: "maxDelayTimeMills", never: "maxUserPropertySize"},
		"ons-timer":              {says: "__STARTDELIVERTIME", never: "Upgrade it"},
		"wiped-write-perm":       {says: "addWritePerm", never: "brokerPermission=6"},
		"read-only-behind-proxy": {says: "topicRoute", never: "10.2.0.1:8080"},
	} {
		r := recording{name: name, file: read(t, "testdata/"+name+".pcap.gz")}
		findings := examine(t, r.input())
		if len(findings) != 1 || !strings.Contains(findings[0].Advice, test.says) || strings.Contains(findings[0].Advice, test.never) {
			t.Errorf("%s: got %v", name, findings)
		}
	}
}
