package trajectory

import (
	"slices"
	"sync"

	"github.com/tracewarden/tracewarden/trajectory/internal/facts"
)

// mostReusedNodes keeps one long task from leaving a large workspace behind.
const mostReusedNodes = 1024

// workspace is memory that reading and resolving reuse. No result may point into it.
type workspace struct {
	codec facts.Codec
	nodes []node
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func newWorkspace() *workspace { return workspaces.Get().(*workspace) }

// newNodes returns zero nodes. It is called once for a workspace.
func (w *workspace) newNodes(count int) []node {
	w.nodes = slices.Grow(w.nodes, count)[:count]
	return w.nodes
}

func (w *workspace) release() {
	if len(w.nodes) > mostReusedNodes {
		return
	}
	clear(w.nodes)
	w.nodes = w.nodes[:0]
	w.codec.Reset()
	workspaces.Put(w)
}
