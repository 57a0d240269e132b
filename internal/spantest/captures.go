package spantest

import (
	"context"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tracewarden/tracewarden/internal/intake/tracefile"
)

// RepositoryPath is the absolute form of a path from the repository's root.
func RepositoryPath(path string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", path)
}

// CaptureNames lists the recorded runs, each as stack/scenario.
func CaptureNames() []string {
	root := RepositoryPath("testdata/captures")
	names := must(filepath.Glob(filepath.Join(root, "*", "*"+captureSuffix)))
	for i, path := range names {
		names[i] = strings.TrimSuffix(filepath.ToSlash(must(filepath.Rel(root, path))), captureSuffix)
	}
	return names
}

const captureSuffix = ".otlp.jsonl.gz"

// Capture is a builder that holds a recorded run.
func Capture(name string) *Builder {
	return File(RepositoryPath("testdata/captures/" + name + captureSuffix))
}

// File is a builder that holds a file's telemetry. It panics on any damage.
func File(path string) *Builder {
	b := New()
	must(0, tracefile.Read(context.Background(), []string{path}, nil, tracefile.Sink{
		Batch: func(batch tracefile.Batch) error {
			batch.Traces.ResourceSpans().MoveAndAppendTo(b.Traces.ResourceSpans())
			batch.Logs.ResourceLogs().MoveAndAppendTo(b.Logs.ResourceLogs())
			return nil
		},
		Problem: func(p *tracefile.Problem) { panic(p) },
	}))
	return b
}
