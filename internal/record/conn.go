package record

import (
	"net/netip"
	"time"

	"rmqsniff/capture"
	"rmqsniff/internal/payload"
	"rmqsniff/reassembly"
)

// Conn is a connection. The pipeline updates it with each of its records, and when it ends.
type Conn struct {
	Number         int64  // from 1; 0 until it has a record
	Serial         uint64 // counts all TCP connections, whatever they carry
	Client, Server netip.AddrPort
	ClientSide     reassembly.Side
	ProxyClient    netip.AddrPort // the client behind a load balancer, from a PROXY header
	// RelaysTo is where its server has last passed one of its requests on to. It is valid only if that is a proxy or a balancer.
	RelaysTo netip.AddrPort
	// Target is the server that the client asked a SOCKS5 or HTTP proxy for, or "".
	Target   string
	ClientID string // from its latest heartbeat
	// ClientName and ServerName name the two addresses. Process is the local process that
	// owns the socket, in a live capture. Each is empty if it is not known.
	ClientName, ServerName, Process string

	// Bodies reads the bodies of its messages, as the user has asked. It may be nil.
	Bodies *payload.Decoder
	// Host is the one whose capture times it, where other hosts capture.
	Host string

	Protocol reassembly.Protocol
	// Encrypted is set if it is read with a key log. Protocol is then what the TLS carries.
	Encrypted   bool
	Dialled     bool // its handshake was seen
	Handshake   time.Duration
	First, Last capture.Time
	// FromClient and FromServer describe what each end sent.
	FromClient, FromServer reassembly.Health
	Frames                 int64
	LastRecord             int64 // the number of its latest record

	// ClosedAt is the time of the first FIN or reset, or 0.
	ClosedAt       capture.Time
	ClosedByClient bool
	WasReset       bool
}
