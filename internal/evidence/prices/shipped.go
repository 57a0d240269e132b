package prices

import (
	_ "embed"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"
	"sync"
)

//go:embed shipped.csv
var shippedCSV string

// tier prices the whole of a call that has more than a number of input tokens.
type tier struct {
	above int64
	price Price
}

// shipped lists each model's tiers, the lowest first.
var shipped = sync.OnceValue(func() map[string][]tier {
	reader := csv.NewReader(strings.NewReader(shippedCSV))
	reader.Comment = '#'
	rows, err := reader.ReadAll()
	if err != nil {
		panic(fmt.Errorf("shipped.csv: %w", err))
	}
	tiers := map[string][]tier{}
	for _, row := range rows[1:] {
		t := tier{int64(*cell(row[1])), Price{Input: cell(row[2]), Output: cell(row[3]), CacheRead: cell(row[4]), CacheWrite: cell(row[5])}}
		for name := range strings.FieldsSeq(dashed(row[0])) {
			tiers[name] = append(tiers[name], t)
		}
	}
	return tiers
})

func cell(text string) *float64 {
	if text == "" {
		return nil
	}
	figure, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(fmt.Errorf("shipped.csv: %w", err))
	}
	return &figure
}
