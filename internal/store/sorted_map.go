package store

import (
	"slices"

	driver "github.com/ClickHouse/clickhouse-go/v2/lib/column"
)

// sortedMap hands the driver a map in the order of its keys. Like maps then read
// alike and compress well, and the driver needs no reflection.
type sortedMap struct {
	entries map[string]string
	// rest are the keys that are yet to come.
	rest       []string
	key, value string
}

func sorted(entries map[string]string) *sortedMap { return &sortedMap{entries: entries} }

func (m *sortedMap) Iterator() driver.MapIterator {
	m.rest = make([]string, 0, len(m.entries))
	for key := range m.entries {
		m.rest = append(m.rest, key)
	}
	slices.Sort(m.rest)
	return m
}

func (m *sortedMap) Next() bool {
	if len(m.rest) == 0 {
		return false
	}
	m.key, m.value, m.rest = m.rest[0], m.entries[m.rest[0]], m.rest[1:]
	return true
}

// Key and Value are pointers, which become interfaces without an allocation.
func (m *sortedMap) Key() any   { return &m.key }
func (m *sortedMap) Value() any { return &m.value }

func (m *sortedMap) Put(key, value any) { m.entries[key.(string)] = value.(string) }
