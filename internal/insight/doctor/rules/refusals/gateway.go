package refusals

import (
	"net/http"

	"rmqsniff/internal/insight/doctor"
	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
)

var gatewayRemedies = map[int]prose.Format{
	http.StatusRequestEntityTooLarge: "Raise the gateway's limit on a request above the largest message. In nginx that is client_max_body_size, " +
		"which is 1 MB by default.",
	http.StatusBadGateway:     "The gateway could not reach the proxy, or lost its connection to it. Check that the proxy runs, and read the gateway's error log.",
	http.StatusGatewayTimeout: "The gateway gave up waiting for the proxy. Its timeout (grpc_read_timeout in nginx) must be above the consumers' long polls.",
}

// reportInHTTP words a failure that is not one of RocketMQ's own refusals.
func (sum *failure) reportInHTTP(f *doctor.Draft) {
	how := sum.inHTTP
	if how.ByGateway {
		f.Say("A gateway at %s, and not RocketMQ, refused %d %s {request|requests} from %s: %s.", sum.Server, sum.Count, sum.Requests, sum.Hosts, sum.Remark)
		f.AdviseInstead("Read the gateway's error log at that time.")
	} else {
		f.Say("The proxy at %s, or a gateway in front of it, broke off %d %s {request|requests} from %s: %s.", sum.Server, sum.Count, sum.Requests, sum.Hosts, sum.Remark)
		f.AdviseInstead("Read the logs of the proxy and of any gateway at that time.")
	}
	sum.sayWhose(f)
	remedy, known := gatewayRemedies[how.Status]
	if known {
		f.AdviseInstead(remedy)
	}
	if sum.action == record.Send && how.MayHaveBeenServed() {
		f.Advise("Such a send may have been stored all the same, so sending it again can make a duplicate.")
	}
}
