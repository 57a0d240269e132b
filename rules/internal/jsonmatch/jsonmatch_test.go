package jsonmatch_test

import (
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/tracewarden/tracewarden/rules/internal/jsonmatch"
)

func TestDifference(t *testing.T) {
	exact, subset, approximate := jsonmatch.Options{}, jsonmatch.Options{Subset: true}, jsonmatch.Options{Approximate: true}
	for _, c := range []struct {
		options               jsonmatch.Options
		want, got, difference string
	}{
		{exact, `{"a":1,"b":[true,null]}`, `{"b":[true,null],"a":1.0}`, ""},
		{exact, `{"a":1}`, `{"a":1,"b":2}`, "x.b was not expected"},
		{exact, `{"a":1}`, `{"a":"1"}`, `x.a is "1", not 1`},
		{exact, `[1,2]`, `[2,1]`, "x[0] is 2, not 1"},
		{exact, `{"a":null}`, `{}`, "x.a is missing"},
		{exact, `{"a":{}}`, `{"a":[]}`, "x.a is [], not {}"},
		{exact, `9007199254740993`, `9007199254740992`, "x is 9007199254740992, not 9007199254740993"},
		{exact, `0.3`, `0.30000000000000004`, ""},
		{subset, `{"a.b":[{"n":1},{"n":1,"m":2}]}`, `{"a.b":[{"n":1,"m":2},3,{"n":1}],"c":0}`, ""},
		{subset, `[1,1]`, `[1,2]`, "x lacks 1"},
		{subset, `"a"`, `"A"`, `x is "A", not "a"`},
		{approximate, `{"city":"New York","n":2,"ids":["a","b"]}`, `{"city":" new  york","n":"2","ids":["B","A"],"z":1}`, ""},
		{approximate, `["a"]`, `["a","b"]`, "x has a length of 2, not 1"},
		{approximate, `""`, `null`, `x is null, not ""`},
		{jsonmatch.Options{Tolerance: 0.01}, `[100,100]`, `[101,101.1]`, "x[1] is 101.1, not 100"},
	} {
		if got := c.options.Difference("x", gjson.Parse(c.want), gjson.Parse(c.got)); got != c.difference {
			t.Errorf("%+v: %s against %s gives %q, want %q", c.options, c.got, c.want, got, c.difference)
		}
	}
}

func TestPairing(t *testing.T) {
	for _, c := range []struct {
		wanted, offered   string
		anyOrder, inOrder []int
	}{
		{"*a", "ab", []int{1, 0}, []int{0, -1}},
		{"abc", "bxca", []int{3, 0, 2}, []int{-1, 0, 2}},
		{"aa", "a", []int{0, -1}, []int{0, -1}},
		{"a", "", []int{-1}, []int{-1}},
	} {
		fits := func(w, o int) bool { return c.wanted[w] == '*' || c.wanted[w] == c.offered[o] }
		anyOrder, inOrder := jsonmatch.Pair(len(c.wanted), len(c.offered), fits), jsonmatch.PairInOrder(len(c.wanted), len(c.offered), fits)
		if !slices.Equal(anyOrder, c.anyOrder) || !slices.Equal(inOrder, c.inOrder) {
			t.Errorf("%s in %s: got %v and %v, want %v and %v", c.wanted, c.offered, anyOrder, inOrder, c.anyOrder, c.inOrder)
		}
	}
}
