package describe

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"rmqsniff/internal/prose"
	"rmqsniff/internal/record"
	"rmqsniff/internal/textfmt"
)

// abbreviations are applied to a request's name one after the other, until it fits. What says least goes first.
var abbreviations = [][2]string{
	{"_BY_TOPIC", ""}, {"_BY_GROUP", ""}, {"_V2", ""}, {"_AND_CREATE", ""}, {"_FROM_NAMESERVER", ""},
	{"TRANSACTION", "TX"}, {"Transaction", "Tx"}, {"SUBSCRIPTION", "SUB"}, {"CONTROLLER", "CTRL"}, {"MESSAGE", "MSG"}, {"Message", "Msg"},
	{"CONSUMER_OFFSET", "OFFSET"}, {"CONSUMER_SEND", "SEND"}, {"NOTIFY_CONSUMER", "NOTIFY"}, {"CONSUMER_LIST", "CONSUMERS"},
	{"REGISTER", "REG"}, {"_MSG", ""}, {"_CHANGED", ""}, {"INVISIBLETIME", "INVIS"}, {"InvisibleDuration", "Invis"},
}

// ShortRequest makes the name of a request fit in a width.
func ShortRequest(name string, width int) string {
	for _, pair := range abbreviations {
		if textfmt.Width(name) <= width {
			return name
		}
		name = strings.Replace(name, pair[0], pair[1], 1)
	}
	return ShortName(name, width)
}

// ShortName makes an escaped name of a topic, a group or a host fit in a width. It shortens RocketMQ's prefixes,
// and then leaves out the middle, because names of one family differ at either end.
func ShortName(name string, width int) string {
	if textfmt.Width(name) > width {
		name = strings.Replace(name, "%RETRY%", "%R%", 1)
	}
	if textfmt.Width(name) <= width {
		return name
	}
	if strings.Contains(name, "@") { // a client's id, of which the host and the process say most
		return textfmt.Clip(name, width)
	}
	head, _ := textfmt.Cut(name, (width-1)/2)
	head = textfmt.TrimNumber(head)
	skipped, _ := textfmt.Cut(name, textfmt.Width(name)-(width-1-textfmt.Width(head)))
	tail := name[len(skipped):]
	if textfmt.Width(head+tail) >= width { // the cut fell in a wide character
		wide, _ := textfmt.Cut(tail, 2)
		tail = tail[len(wide):]
	}
	if textfmt.TrimNumber(skipped) != skipped {
		tail = strings.TrimLeft(tail, "0123456789.:")
	}
	return head + textfmt.Ellipsis + tail
}

// Route sums up a topic's route for a narrow column. It begins with a mark that is the same only for the same route.
func Route(route record.Route) string {
	var brokers, facts []string
	for _, queues := range route.Queues {
		broker := fmt.Sprintf("%s %dq", queues.Broker, queues.Read)
		if queues.Write != queues.Read {
			broker = fmt.Sprintf("%s %dr/%dw", queues.Broker, queues.Read, queues.Write)
		}
		if !queues.Permission.CanRead() || !queues.Permission.CanWrite() {
			broker += " perm " + strconv.Itoa(int(queues.Permission))
		}
		facts = append(facts, broker) // the mark is the same in every language
		if !route.HasMaster(queues.Broker) {
			broker = prose.Sprintf("%s no master", broker)
		}
		brokers = append(brokers, broker)
	}
	var addresses []string
	for _, broker := range route.Brokers {
		for _, node := range broker.Nodes {
			facts = append(facts, fmt.Sprint(broker.Name, broker.Cluster, node))
			if node.Address.IsValid() {
				addresses = append(addresses, node.Address.String())
			}
		}
	}
	for _, endpoint := range route.Endpoints {
		addresses = append(addresses, endpoint.String())
	}
	facts = append(facts, addresses...)
	for _, list := range [][]string{facts, brokers, addresses} {
		slices.Sort(list)
	}
	mark := uint16(crc32.ChecksumIEEE([]byte(strings.Join(facts, "\n"))))
	return strings.TrimSpace(fmt.Sprintf("#%04x %s  %s", mark, strings.Join(brokers, ", "), strings.Join(addresses, " ")))
}
