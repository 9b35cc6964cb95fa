package remoting

// This file reads the reason for a refusal, and what it names, from a server's remark.

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// remarkSign is a text by which a remark gives its reason. Texts differ less between releases than codes do.
type remarkSign struct {
	text   string
	reason record.Reason
}

// Each list is in the order in which to try its signs.
//
//prose:verbatim these are what servers write
var (
	busySigns = []remarkSign{
		{"[TIMEOUT_CLEAN_QUEUE]", record.BusyQueueTimeout},
		{"[PCBUSY_CLEAN_QUEUE]", record.BusyWriteStuck},
		{"[PC_SYNCHRONIZED]", record.BusyPageCache},
		{"[REJECTREQUEST]", record.BusyOnArrival},
		{"[OVERLOAD]", record.BusyQueueFull},
	}
	messageSigns = []remarkSign{
		{"timer", record.TimerOutOfRange},
		{"key is missing", record.KeyMissing},
		{"TopicMessageType", record.WrongMessageType},
		{"length limit", record.MessageTooLarge},
		{"length not matched", record.MessageTooLarge},
	}
	accessSigns = []remarkSign{
		{"No accessKey is configured", record.NoAccessKey},
		{"username cannot be null", record.NoAccessKey},
		{"heck signature failed", record.BadSignature}, // ACL 1.0 writes a capital C, and ACL 2.0 does not
		{"No permission for", record.AccountNotPermitted},
		{"No default permission for", record.AccountNotPermitted},
		{"has no permission to access", record.AccountNotPermitted},
		{"Need admin permission", record.AccountNotPermitted},
		{"No acl config for", record.UnknownAccount},
		{"User:", record.UnknownAccount},
		{"AclException", record.AccessDenied},
		{"AuthenticationException", record.AccessDenied},
		{"AuthorizationException", record.AccessDenied},
	}
	otherSigns = []remarkSign{
		{"no consumer for this group", record.NoMembers},
		{"group info not exist", record.NoHeartbeat},
		{"parse the consumer's subscription", record.BadFilter},
		{"filter message by", record.SQLFilterDisabled},
		{"subscription group no permission", record.GroupDisabled},
		{"by broadcast way", record.BroadcastDisabled},
		{"is forbidden for topic[", record.GroupBarredFromTopic},
		{"for lite pull consumer is forbidden", record.LitePullDisabled},
		{"transaction message is forbidden", record.TransactionsDisabled},
		{"Sending message to topic[", record.SystemTopic},
		{"timerWheelEnable", record.TimersDisabled},
		{"timer message is not enabled", record.TimersDisabled},
		{"in-sync replicas not enough", record.TooFewReplicas},
		{"create mapped file failed", record.NoCommitLogFile},
		{"field bname", record.ClientTooOld},
		{"] is illegal", record.NoSuchQueue},
	}
	// storeSigns are needed only where the code is lost.
	storeSigns = []remarkSign{
		{"service not available now", record.StoreNotWritable},
		{"timer message illegal", record.TimerOutOfRange},
		{"the message is illegal", record.MessageTooLarge},
		{"message key is missing", record.KeyMissing},
	}
	signsWithoutCode = slices.Concat(busySigns, storeSigns, accessSigns, otherSigns)
)

var (
	// lackingPermission matches such as "the topic[orders] pulling message is forbidden".
	lackingPermission = regexp.MustCompile(`the (broker|topic)\[.*\] (\w+) message is forbidden`)
	notFound          = regexp.MustCompile(`(?i)not (exist|online|find|found)|no consumer for`)
	missingGroup      = regexp.MustCompile(`group ?\[([^\]]+)\]|group not exist, (\S+)`)
	deniedResource    = regexp.MustCompile(`(?i)\b(topic|group):([^\s,]+)`)
	diskFigure        = regexp.MustCompile(`(CL|CQ|INDEX): *(-?\d+[.,]\d+)`)
	firstNumber       = regexp.MustCompile(`\d+`)
)

// longestRemark is how much of a remark is searched. A Java stack may follow the reason.
const longestRemark = 2048

// RefusalInRemark reads a broker's remark without its code, as a proxy passes it on to a
// gRPC client. The Reason is NotRefused if the text alone does not give one.
func RefusalInRemark(remark []byte) record.Refusal {
	remark = textfmt.Head(remark, longestRemark)
	reason := reasonOr(record.NotRefused, signsWithoutCode, remark)
	if reason == record.NotRefused {
		reason = lackingPermissionIn(remark)
	}
	return describeRefusal(reason, remark)
}

// describeRefusal adds what the remark says besides the reason.
func describeRefusal(reason record.Reason, remark []byte) record.Refusal {
	refusal := record.Refusal{
		Reason:       reason,
		BlamesBroker: bytes.Contains(remark, []byte("the broker[")),
	}
	switch {
	case reason.IsBusy():
		sign, _ := findSign(busySigns, remark)
		refusal.Label = strings.Trim(sign.text, "[]")
	case reason.IsAccessDenied():
		refusal.Topic, refusal.Group = deniedNames(remark)
	case reason == record.NoSuchGroup, reason == record.BroadcastDisabled:
		refusal.Group = missingGroupName(remark)
	case reason == record.StoreNotWritable:
		refusal.Disks = diskUse(remark)
	}
	return refusal
}

func lackingPermissionIn(remark []byte) record.Reason {
	match := lackingPermission.FindSubmatch(remark)
	if match == nil {
		return record.NotRefused
	}
	ofBroker := string(match[1]) == "broker"
	toWrite := string(match[2]) == "sending"
	switch {
	case ofBroker && toWrite:
		return record.BrokerNotWritable
	case ofBroker:
		return record.BrokerNotReadable
	case toWrite:
		return record.TopicNotWritable
	}
	return record.TopicNotReadable
}

func findSign(signs []remarkSign, remark []byte) (remarkSign, bool) {
	for _, sign := range signs {
		if bytes.Contains(remark, []byte(sign.text)) {
			return sign, true
		}
	}
	return remarkSign{}, false
}

func reasonOr(fallback record.Reason, signs []remarkSign, remark []byte) record.Reason {
	sign, found := findSign(signs, remark)
	if !found {
		return fallback
	}
	return sign.reason
}

// quotedName returns a name from a remark, without the full stop that may follow it.
func quotedName(text []byte) string {
	return record.KeepName(strings.Trim(string(text), " ,.\r"))
}

func deniedNames(remark []byte) (topic, group string) {
	match := deniedResource.FindSubmatch(remark)
	switch {
	case match == nil:
		return "", ""
	case bytes.EqualFold(match[1], []byte("topic")):
		return quotedName(match[2]), ""
	}
	return "", quotedName(match[2])
}

func missingGroupName(remark []byte) string {
	match := missingGroup.FindSubmatch(remark)
	if match == nil {
		return ""
	}
	return quotedName(slices.Concat(match[1], match[2]))
}

func diskUse(remark []byte) []record.DiskUse {
	const parts = 3
	var disks []record.DiskUse
	for _, match := range diskFigure.FindAllSubmatch(remark, parts) {
		figure := strings.Replace(string(match[2]), ",", ".", 1) // the broker writes it in its locale
		ratio, _ := strconv.ParseFloat(figure, 64)               // the pattern allows only numbers
		disks = append(disks, record.DiskUse{Part: string(match[1]), Ratio: ratio})
	}
	return disks
}
