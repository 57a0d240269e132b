package tracefile

import (
	"strings"
	"testing"
)

func TestTailReadsEachDocumentOnceHoweverItGrows(t *testing.T) {
	for name, content := range map[string]string{
		"lines":    "\ufeff" + request("a") + "\r\n" + request("b") + "\n\n" + request("c"),
		"pretty":   pretty(request("a"), " ") + "\n" + pretty(request("b"), "") + pretty(request("c"), "  "),
		"protobuf": protoRequest("a") + protoRequest("b") + protoRequest("c"),
		"frames":   frame(protoRequest("a")) + frame(protoRequest("b")) + frame(protoRequest("c")),
	} {
		got, sink := newCollected()
		tail := NewTail(File{Path: name, Explicit: true})
		for size := range len(content) + 1 {
			if err := tail.Read(t.Context(), strings.NewReader(content[:size]), sink); err != nil {
				t.Fatal(err)
			}
		}
		if got.wantProblems(t); got.names() != "a b c" {
			t.Errorf("%s: spans %q", name, got.names())
		}
	}
}

func TestTailKeepsCounting(t *testing.T) {
	const chat = `{"messages":[]}` + "\n"
	got, sink := newCollected()
	tail := NewTail(File{Path: "f", Name: "f"})
	whole := chat + chat + "oops\n" + chat
	for _, content := range []string{chat, chat + chat + "oo", whole} {
		if err := tail.Read(t.Context(), strings.NewReader(content), sink); err != nil {
			t.Fatal(err)
		}
	}
	got.wantProblems(t, "f:3: ")
	if writeFiles(t, map[string]string{"f": whole}); got.json() != readPaths(t, "f").json() {
		t.Errorf("the spans differ from those of the finished file: %s", got.json())
	}
}
