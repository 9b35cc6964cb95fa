package remoting

import (
	"bytes"
	"strconv"

	"rmqsniff/codec"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

func (f *frame) Refusal() record.Refusal {
	r := f.record
	if r.Type != record.Response || r.Status == record.OK || r.Status == record.Empty {
		return record.Refusal{}
	}
	remark := textfmt.Head(f.Remark(), longestRemark)
	refusal := describeRefusal(f.reason(remark), remark)
	if refusal.Reason.IsWeakDurability() {
		refusal.Label = r.Name()
	} else if refusal.Reason == record.Unsupported {
		refusal.Request = f.unsupportedRequest(remark)
	}
	return refusal
}

func (f *frame) reason(remark []byte) record.Reason {
	switch f.record.Code {
	case codec.RequestCodeNotSupported:
		return record.Unsupported
	case codec.SystemBusy:
		return reasonOr(record.Busy, busySigns, remark)
	case codec.SlaveNotAvailable:
		return record.NoSlave
	case codec.FlushSlaveTimeout:
		return record.SlaveTimeout
	case codec.FlushDiskTimeout:
		return record.FlushTimeout
	case codec.ServiceNotAvailable:
		return record.StoreNotWritable
	case codec.MessageIllegal:
		return reasonOr(record.InvalidMessage, messageSigns, remark)
	case codec.TopicNotExist:
		return record.NoSuchTopic
	case codec.SubscriptionGroupNotExist:
		return record.NoSuchGroup
	case codec.SubscriptionNotLatest:
		return record.StaleSubscription
	case codec.SubscriptionNotExist:
		if bytes.Contains(remark, []byte("subscription not exist")) {
			return record.NotSubscribed
		}
		return record.NoHeartbeat
	case codec.PollingFull:
		if f.record.Status == record.Warning { // the code has another meaning in old releases, as has the next
			return record.TooManyPolls
		}
	case codec.PollingTimeout:
		if f.record.Status == record.Warning {
			return f.whyStale()
		}
	}
	return f.reasonInRemark(remark)
}

// reasonInRemark judges the codes that stand for many things.
func (f *frame) reasonInRemark(remark []byte) record.Reason {
	code := f.record.Code
	if f.record.Status != record.Error && code != codec.SystemError {
		return record.NotRefused
	}
	if code == codec.SystemError && bytes.Contains(remark, []byte("[PC_SYNCHRONIZED]")) { // before release 5.3.0
		return record.BusyPageCache
	}
	sign, found := findSign(accessSigns, remark)
	if found && f.mayBeAccessControl() {
		return sign.reason
	}
	sign, found = findSign(otherSigns, remark)
	if found {
		return sign.reason
	}
	lacking := lackingPermissionIn(remark)
	switch {
	case lacking != record.NotRefused:
		return lacking
	case code == codec.NoPermission:
		return record.Forbidden
	case notFound.Match(remark):
		return record.NotFound
	case code == codec.SystemError:
		return record.ServerError
	}
	return record.OtherRefusal
}

// mayBeAccessControl reports whether the code is one with which ACL 1.0 or ACL 2.0 refuses.
func (f *frame) mayBeAccessControl() bool {
	const firstAccountCode, lastAccountCode = 3001, 3010
	r := f.record
	managesAccounts := r.Op.Code >= firstAccountCode && r.Op.Code <= lastAccountCode // its errors speak of users too
	return r.Code == codec.NoPermission || r.Code == codec.SystemError && !managesAccounts
}

// unsupportedRequest takes the request's code from the remark if the request is not in the capture.
func (f *frame) unsupportedRequest(remark []byte) *record.RequestKind {
	const firstRelease = "4.0.0"
	code := f.record.RequestCode
	if f.record.Request == nil {
		number, err := strconv.ParseInt(string(firstNumber.Find(remark)), 10, 32)
		if err != nil {
			return nil
		}
		code = int32(number)
	}
	op := codec.LookupOp(code)
	kind := &record.RequestKind{Code: code, Name: op.Name}
	if op.Since != firstRelease {
		kind.Since = op.Since
	}
	return kind
}

func (f *frame) AsksConsumer() bool {
	const getConsumerStatus = 223
	op := codec.LookupOp(f.record.Op.Code)
	return op.Code == getConsumerStatus || op.Direction == "client>broker,broker>client"
}

func (f *frame) AsksToRepeat() bool {
	return f.record.Type == record.Response && f.record.Code == codec.GoAway
}

func (f *frame) whyStale() record.Reason {
	if f.record.Request == nil {
		return record.StalePop
	}
	request, isKept := f.record.Request.Frame.(*frame)
	if isKept && request.number("bornTime", -1) == 0 {
		return record.UndatedPop
	}
	return record.StalePop
}
