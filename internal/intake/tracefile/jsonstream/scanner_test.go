package jsonstream

import (
	"strings"
	"testing"
	"testing/iotest"
)

func TestLiteralsBecomeJSON(t *testing.T) {
	for literal, want := range map[string]string{
		`{"a":"}\\","b":"\"{"}`:                  `{"a":"}\\","b":"\"{"}`,
		`{"a":NaN,"b":[-Infinity,1e-3,],}`:       `{"a":"NaN","b":["-Infinity",1e-3]}`,
		`{'a':[True],'b':None,'c':'\U0001f642'}`: `{"a":[true],"b":null,"c":"🙂"}`,
		`{a:TraceState {s:Map(1) {'k'=>'v'}}}`:   `{"a":{"s":{"k":"v"}}}`,
		`{a:[Object],b:[1,... 2 more items]}`:    `{"a":"[truncated]","b":[1,"[truncated]"]}`,
		`{"a":oops}`:                             "",
		`{"a":1 "b":2}`:                          "",
	} {
		s := NewScanner(iotest.OneByteReader(strings.NewReader(literal)), Position{}, func([]byte) bool { return false })
		if item, _ := s.Next(); want == "" && item.Err == nil || want != "" && (item.Err != nil || item.Text != want) {
			t.Errorf("%s: got %s, %v", literal, item.Text, item.Err)
		}
	}
}
