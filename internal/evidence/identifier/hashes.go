package identifier

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// mostHashes is how many identifiers of one text are remembered.
const mostHashes = 4096

// Hashes lets the identifiers in a text be recognised later without keeping the text. They are sorted.
func Hashes(text string) []uint32 {
	var hashes []uint32
	for word := range words(unescape(text)) {
		if len(word) >= 3 && hasDigit(word) || len(word) >= 5 && strings.ToUpper(word) == word {
			for _, key := range append(withoutPrefixes(word), Key(word)) {
				hashes = append(hashes, hash(key))
			}
		}
	}
	for address := range addresses(text) {
		hashes = append(hashes, hash(Key(address)))
	}
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	return slices.Clone(hashes[:min(len(hashes), mostHashes)])
}

func hash(key string) uint32 { return uint32(xxhash.Sum64String(key) >> 32) }

// FormatHash spells one of [Hashes].
func FormatHash(hash uint32) string {
	return hex.EncodeToString(binary.BigEndian.AppendUint32(make([]byte, 0, 4), hash))
}

// ReadHashes is Read for a text of which only the sorted, formatted [Hashes] are left.
func (x *Sources[S]) ReadHashes(hashes []string, source S) {
	if len(hashes) == 0 {
		return
	}
	for key := range x.wanted {
		if _, found := slices.BinarySearch(hashes, FormatHash(hash(key))); found {
			x.note([]byte(key), true, source)
		}
	}
}
