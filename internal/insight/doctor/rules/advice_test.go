package rules_test

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/insight/doctor/rules/delivery"
	"rmqsniff/internal/insight/doctor/rules/reading"
	"rmqsniff/internal/insight/doctor/rules/routes"
	. "rmqsniff/internal/testkit/doctortest"
)

func fromRelease(version int32, response codec.Draft) codec.Draft {
	response.Version = version
	return response
}

func pullGets(remark string) func(*Scene) {
	return Repeats(1, 0, BrokerA, Pull("orders", 0), Refused(codec.NoPermission, remark))
}

// The source is searched, so that advice which no story reaches is held to this too.
func TestNoAdviceOffersACommandThatWrites(t *testing.T) {
	call := regexp.MustCompile(`\.Offer(?:At)?\((?:"[^"]*"|[\w.()]+),\s+"?(\w*)`)
	calls := 0
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source := string(read(t, path))
		for _, match := range call.FindAllStringSubmatch(source, -1) {
			calls++
			if !slices.Contains(ReadingSubcommands, match[1]) {
				t.Errorf("%s offers mqadmin %s", path, match[1])
			}
		}
		if ChangeWithArguments.MatchString(source) {
			t.Errorf("%s spells out %s", path, ChangeWithArguments.FindString(source))
		}
		return nil
	})
	if err != nil || calls == 0 {
		t.Errorf("found %d commands, %v", calls, err)
	}
}

func TestRulesSayWhatAChangeNeedsFirst(t *testing.T) {
	for rule, words := range map[*doctor.Rule][]string{
		routes.BrokerNameClash: {"drain", "empty"},
		reading.ConsumerLag:    {"consumeThreadMin", "consumeThreadMax"},
		reading.PullsPaused:    {"maxTransferCountOnMessageInMemory"},
		delivery.PopRedelivery: {"300 s"},
		delivery.TimerIgnored:  {"__STARTDELIVERTIME"},
	} {
		for _, word := range words {
			if !strings.Contains(string(rule.Advice), word) {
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
			findings := diagnose(t, func(s *Scene) {
				s.Connect(App2, NameServer).Call(LookUp("orders"), Route(BrokerB, 6))
				if test.listedBy != "" {
					s.Connect(App1, test.listedBy).Call(LookUp("orders"), Route(BrokerA, 6))
				}
				s.Connect(App1, BrokerA).Call(Send("orders"), Refused(codec.TopicNotExist, ""))
			}).Findings()
			if len(findings) != 1 || !slices.Equal(CommandsOf(findings[0]), []string{test.want}) {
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
		play     func(*Scene)
		commands []string
		says     string
	}{
		{
			name:     "read-only topic",
			play:     Repeats(6, time.Second, NameServer, LookUp("orders"), TwoBrokers(4, 16)),
			commands: []string{"mqadmin topicRoute -t orders -n 10.0.0.10:9876"},
			says:     "addWritePerm",
		},
		{
			name:     "too few copies",
			play:     SendGets(codec.SystemError, "in-sync replicas not enough"),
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
			play: SendGets(codec.NoPermission, "Sending message to topic[SCHEDULE_TOPIC_XXXX] is forbidden."),
			says: "the broker's own",
		},
		{
			name: "compacted topic",
			play: SendGets(codec.MessageIllegal, "Required message key is missing"),
			says: "give every message a key",
		},
		{
			name:     "no slave on release 5",
			play:     Repeats(1, 0, BrokerA, Send("orders"), fromRelease(version533, Refused(codec.SlaveNotAvailable, ""))),
			commands: []string{"mqadmin haStatus -b 10.0.0.21:10911"},
		},
		{
			name:     "no slave on release 4",
			play:     Repeats(1, 0, BrokerA, Send("orders"), fromRelease(version497, Refused(codec.SlaveNotAvailable, ""))),
			commands: []string{"mqadmin clusterList"},
		},
		{
			name:     "name that would be a command",
			play:     Repeats(1, 0, BrokerA, Send("a`b; rm x`"), Refused(codec.TopicNotExist, "")),
			commands: []string{"mqadmin topicRoute -t NAME"},
		},
		{
			name:     "name with a pipe",
			play:     Repeats(1, 0, BrokerA, Send("a|b"), Refused(codec.TopicNotExist, "")),
			commands: []string{"mqadmin topicRoute -t 'a|b'"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			findings := diagnose(t, test.play).Findings()
			if len(findings) != 1 {
				t.Fatalf("got %v", findings)
			}
			f := findings[0]
			if !slices.Equal(CommandsOf(f), test.commands) || !strings.Contains(f.AdviceText(), test.says) {
				t.Errorf("got %s", f.AdviceText())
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
		findings := Examine(t, r.input())
		if len(findings) != 1 || !strings.Contains(findings[0].AdviceText(), test.says) || strings.Contains(findings[0].AdviceText(), test.never) {
			t.Errorf("%s: got %v", name, findings)
		}
	}
}
