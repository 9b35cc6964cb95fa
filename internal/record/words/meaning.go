package words

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"rmqsniff/codec"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/textfmt"
)

// propertyMeaning explains a message's property, or returns "".
func propertyMeaning(name, value string) string {
	n, _ := strconv.ParseInt(value, 10, 64) // only the numeric properties use it
	switch name {
	case "DELAY", "TIMER_DELAY_LEVEL":
		return delayLevel(n)
	case "TIMER_DELAY_SEC":
		return prose.Sprintf("after %s", Millis(1000*n))
	case "TIMER_DELAY_MS":
		return prose.Sprintf("after %s", Millis(n))
	case "TIMER_DELIVER_MS", "TIMER_OUT_MS", "TIMER_ENQUEUE_MS", "TIMER_DEQUEUE_MS", "__STARTDELIVERTIME",
		"1ST_POP_TIME", "ARRIVE_TIME", "PUSH_REPLY_TIME", "BORN_TIMESTAMP", "CONSUME_START_TIME":
		return Date(n)
	case "POP_CK":
		return Receipt(value)
	case "REAL_TOPIC":
		return Topic(value)
	case "TTL":
		return Millis(n)
	}
	return ""
}

// Date writes a time that is given in milliseconds since the epoch.
func Date(epochMillis int64) string {
	return time.UnixMilli(epochMillis).Format("2006-01-02 15:04:05.000 MST")
}

// Millis writes a length of time that is given in milliseconds.
func Millis(n int64) string {
	const year = 366 * 24 * 3600 * 1000
	if n < 0 || n > year {
		return strconv.FormatInt(n, 10) + " ms"
	}
	return textfmt.Duration(time.Duration(n) * time.Millisecond)
}

// Pick returns the n-th name, or "".
func Pick(n int64, names ...prose.Format) string {
	if n < 0 || n >= int64(len(names)) {
		return ""
	}
	return names[n].String()
}

// Bits adds the names of the bits that are set, from the lowest. It reports whether there were any.
func (l *Line) Bits(n int64, names ...prose.Format) bool {
	start := len(l.text)
	for i, name := range names {
		if n>>i&1 == 0 {
			continue
		}
		if len(l.text) > start {
			l.Say(", ")
		}
		l.Say(name)
	}
	return len(l.text) > start
}

// Spell returns what add puts on a line, in the language of results.
func Spell(add func(*Line)) string {
	line := NewLine(nil, prose.Results())
	add(&line)
	return string(line.Done())
}

// MessageFlags explains a message's sysFlag.
func MessageFlags(flags int64) string {
	const multipleTags, needsUnwrapping, innerBatch = 1 << 1, 1 << 6, 1 << 7
	line := NewLine(nil, prose.Results())
	addIf := func(isSet bool, meaning prose.Format) {
		if isSet {
			line.Then(", ").Say(meaning)
		}
	}
	if flags&codec.SysCompressed != 0 {
		message := codec.Message{SysFlag: int32(flags)}
		line.Quote("compressed with %s", []byte(message.Compression()))
	}
	transaction := flags & codec.TransactionMask
	addIf(flags&multipleTags != 0, "multiple tags")
	addIf(transaction == codec.TransactionPrepared, "transaction prepared")
	addIf(transaction == codec.TransactionCommit, "transaction committed")
	addIf(transaction == codec.TransactionRollback, "transaction rolled back")
	addIf(flags&codec.SysBornHostV6 != 0, "born host is IPv6")
	addIf(flags&codec.SysStoreHostV6 != 0, "store host is IPv6")
	addIf(flags&needsUnwrapping != 0, "needs unwrapping")
	addIf(flags&innerBatch != 0, "inner batch")
	return string(line.Done())
}

// defaultDelays is a broker's messageDelayLevel, unless someone has changed it.
var defaultDelays = strings.Fields("1s 5s 10s 30s 1m 2m 3m 4m 5m 6m 7m 8m 9m 10m 20m 30m 1h 2h")

// DefaultDelay writes the default length of a delay level above 0.
func DefaultDelay(level int64) string {
	return defaultDelays[min(level, int64(len(defaultDelays)))-1]
}

// LevelDelay returns the default length of a delay level.
func LevelDelay(level int64) time.Duration {
	if level <= 0 {
		return 0
	}
	delay, _ := time.ParseDuration(DefaultDelay(level)) // the table is valid
	return delay
}

func delayLevel(level int64) string {
	if level <= 0 {
		return prose.Sprintf("at once")
	}
	return prose.Sprintf("after %s by default", DefaultDelay(level))
}

// Topic explains the name of a topic that is not simply an application's, or returns "".
func Topic(topic string) string {
	group, isRetry := strings.CutPrefix(topic, codec.RetryPrefix)
	if isRetry {
		group, popped, isPop := strings.Cut(group, "+")
		if isPop {
			return prose.Sprintf("retries of group %s on topic %s", group, popped)
		}
		return prose.Sprintf("retries of group %s", group)
	}
	group, isDead := strings.CutPrefix(topic, codec.DeadLetterPrefix)
	if isDead {
		return prose.Sprintf("dead letters of group %s", group)
	}
	namespace, name, found := strings.Cut(topic, "%")
	if found && namespace != "" {
		return prose.Sprintf("%s in namespace %s", name, namespace)
	}
	if topic == codec.TemplateTopic {
		return prose.Sprintf("the template for topics created automatically")
	}
	return ""
}

// OffsetID explains an offset id, or returns "".
func OffsetID(text string) string {
	id, ok := codec.ParseOffsetID([]byte(text))
	if !ok {
		return ""
	}
	return prose.Sprintf("byte %s of the commit log on %s", id.Offset, id.Host)
}

// Receipt explains what a pop consumer quotes to acknowledge a message, or returns "".
func Receipt(text string) string {
	const orderedReviveQueue = 999
	receipt, ok := codec.ParseReceipt([]byte(text))
	if !ok {
		return ""
	}
	meaning := fmt.Sprintf("%s q%d", receipt.Broker, receipt.QueueID)
	if receipt.QueueOffset >= 0 {
		meaning += fmt.Sprintf(" @%d", receipt.QueueOffset)
	}
	if receipt.Retry {
		meaning = prose.Sprintf("%s of the retry topic", meaning)
	}
	if receipt.ReviveQueue == orderedReviveQueue {
		meaning = prose.Sprintf("%s, in order", meaning)
	}
	return prose.Sprintf("%s, popped %s, hidden for %s", meaning, Date(receipt.PopTime), Millis(receipt.InvisibleTime))
}
