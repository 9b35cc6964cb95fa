package codec

// These are for programs that rewrite frames and messages in place.
const (
	// BinaryFixedSize is that of a binary header without its remark and its extFields.
	BinaryFixedSize = binaryFixedSize

	// The second word of a stored message. Version 2 allows a longer topic name.
	MagicV1 = magicV1
	MagicV2 = magicV2

	// The bits of a message's sysFlag that say how it is laid out.
	SysCompressed  = sysCompressed
	SysBornHostV6  = sysBornHostV6
	SysStoreHostV6 = sysStoreHostV6
	SysInnerBatch  = sysInnerBatch

	// The bytes that end a key and an entry in Properties.
	EndOfKey   = endOfKey
	EndOfEntry = endOfEntry
)

// Checksum returns the CRC that a stored message with that body has.
func Checksum(body []byte) uint32 { return checksum(body) }
