package journal

import (
	"bytes"
	"encoding/binary"
	"time"
)

func entryKey(seq uint64) []byte { return binary.BigEndian.AppendUint64([]byte{entryPrefix}, seq) }

func encodeEntry(arrived time.Time, records [][]byte) []byte {
	size := binary.MaxVarintLen64
	for _, record := range records {
		size += binary.MaxVarintLen32 + len(record)
	}
	value := binary.AppendVarint(make([]byte, 0, size), arrived.UnixNano())
	for _, record := range records {
		value = append(binary.AppendUvarint(value, uint64(len(record))), record...)
	}
	return value
}

// decodeEntry copies the records out of value.
func decodeEntry(value []byte) (arrived time.Time, records [][]byte, ok bool) {
	nanos, n := binary.Varint(value)
	if n <= 0 {
		return time.Time{}, nil, false
	}
	for value = value[n:]; len(value) > 0; {
		size, n := binary.Uvarint(value)
		if n <= 0 || size > uint64(len(value)-n) {
			return time.Time{}, nil, false
		}
		records = append(records, bytes.Clone(value[n:][:size]))
		value = value[n:][size:]
	}
	return time.Unix(0, nanos), records, true
}
