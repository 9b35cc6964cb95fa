package remoting

import (
	"bytes"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
)

// status judges a response. Many codes other than 0 are routine, and a few failures
// come with 0. If the request is not in the capture, a code gets its usual meaning.
func (f *frame) status() record.Status {
	r := f.record
	switch r.Code {
	case codec.Success:
		return f.successStatus()
	case codec.PullNotFound, codec.PullRetryImmediately, codec.QueryNotFound, codec.ConsumerNotOnline:
		return record.Empty
	case codec.PullOffsetMoved, codec.SubscriptionNotLatest, codec.GoAway:
		return record.Warning
	case codec.FlushDiskTimeout, codec.SlaveNotAvailable, codec.FlushSlaveTimeout: // the message is stored all the same
		return record.Warning
	case codec.PollingTimeout:
		return f.pollingTimeoutStatus()
	case codec.PollingFull:
		if r.Name() == "POLLING_FULL" {
			return record.Warning
		}
	case codec.TopicNotExist:
		if f.isRoutineLookUp() {
			return record.Empty
		}
	case codec.SystemError:
		// A starting consumer may ask for its group's members before its first heartbeat.
		if bytes.HasPrefix(f.Remark(), []byte("no consumer for this group")) {
			return record.Warning
		}
		// The exporter and the dashboard ask for the figures of every topic and group, also of those without traffic.
		if bytes.HasPrefix(f.Remark(), []byte("The stats <")) {
			return record.Empty
		}
	case codec.MasterStillExist:
		if r.Name() == "CONTROLLER_MASTER_STILL_EXIST" {
			return record.OK
		}
	case codec.DLedgerDelivered:
		if r.Op.Family == "dledger" || r.Request == nil {
			return f.dledgerStatus()
		}
	}
	if r.Op.Action == record.Pull && r.IsHousekeeping() { // no application misses a message
		return record.Warning
	}
	return record.Error
}

func (f *frame) successStatus() record.Status {
	r := f.record
	switch r.Op.Action {
	case record.Notify:
		if !f.command.Bool("hasMsg") {
			return record.Empty
		}
	case record.LockQueues:
		granted := f.Structure().Get("lockOKMQSet")
		wanted := r.Request.Structure().Get("mqSet")
		if granted != nil && !r.Incomplete() && len(granted.List()) < len(wanted.List()) {
			return record.Warning
		}
	}
	return record.OK
}

func (f *frame) pollingTimeoutStatus() record.Status {
	switch {
	case f.record.Name() != "POLLING_TIMEOUT": // the code has another meaning in old releases
		return record.Error
	case bytes.Contains(f.Remark(), []byte("timeout too much")): // refused as stale, not found empty
		return record.Warning
	}
	return record.Empty
}

// dledgerStatus reads the outcome from the body. Outcomes other than success are part of every election.
func (f *frame) dledgerStatus() record.Status {
	outcome := f.Structure().Get("code")
	if outcome != nil && outcome.Int() != codec.DLedgerDelivered {
		return record.Warning
	}
	return record.OK
}

// isRoutineLookUp reports whether a healthy client asks for a topic that need not exist.
func (f *frame) isRoutineLookUp() bool {
	r := f.record
	if r.Op.Code == codec.GetTopicConfig {
		return true
	}
	mayBeRouteQuery := r.Op.Action == record.QueryRoute || r.Request == nil
	topic := f.missingTopic()
	return mayBeRouteQuery && (codec.IsSystemTopic(topic) || codec.IsLightQueue(topic))
}

// missingTopic returns the topic that a look-up asked for, from the remark if the request was missed.
func (f *frame) missingTopic() string {
	if f.record.Topic != "" {
		return f.record.Topic
	}
	_, rest, _ := bytes.Cut(f.Remark(), []byte("for the topic: "))
	for word := range bytes.FieldsSeq(rest) {
		return string(word)
	}
	return ""
}
