package facts

import (
	"slices"
	"strings"
)

// Pair is a key and its value.
type Pair struct{ Key, Value string }

// Pairs stand for a map, which would cost far more to build for each span. They
// are stored as one: the order is lost, and of two with one key the later counts.
type Pairs []Pair

// Map is the pairs as a new map, or nil if there are none.
func (p Pairs) Map() map[string]string {
	if len(p) == 0 {
		return nil
	}
	m := make(map[string]string, len(p))
	for _, pair := range p {
		m[pair.Key] = pair.Value
	}
	return m
}

// storedOrder lists the indexes of the pairs that count, in the order of their
// encoded keys: the shorter first.
func (p Pairs) storedOrder(order []uint64) []uint64 {
	// Lengths nearly settle it, and numbers sort much faster than texts.
	for i := range p {
		order = append(order, uint64(len(p[i].Key))<<32|uint64(i))
	}
	slices.Sort(order)
	key := func(entry uint64) string { return p[uint32(entry)].Key }
	kept := order[:0]
	for rest := order; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n]>>32 == rest[0]>>32 {
			n++
		}
		if n > 1 {
			slices.SortStableFunc(rest[:n], func(a, b uint64) int { return strings.Compare(key(a), key(b)) })
		}
		for i, entry := range rest[:n] {
			if i == n-1 || key(entry) != key(rest[i+1]) {
				kept = append(kept, uint64(uint32(entry)))
			}
		}
		rest = rest[n:]
	}
	return kept
}
