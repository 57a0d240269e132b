package tracefile

import (
	"context"
	"crypto/sha256"
	"io"
)

// fingerprintBytes is how much is compared at each end of what was read.
const fingerprintBytes = 1 << 10

// Tail reads a file that is still being written, a piece at a time. Plain JSON
// documents and protobuf are read once. Compressed files, UTF-16 and a
// top-level array are read from their start each time.
type Tail struct {
	reader      fileReader
	fingerprint [sha256.Size]byte
}

// NewTail starts at the beginning of file.
func NewTail(file File) *Tail {
	return &Tail{reader: fileReader{file: file, growing: true}}
}

// Read sends what is new in content to sink, and leaves a half-written end for
// later. It starts over if the file was truncated or rewritten. After an error,
// which comes only from sink.Batch or ctx, the next Read repeats that batch.
func (t *Tail) Read(ctx context.Context, content io.ReaderAt, sink Sink) error {
	r := &t.reader
	// A first few bytes may have been taken for the wrong format.
	unsure := !r.recognised && r.resume.Offset < sniffBytes
	if r.resume.Offset == 0 || unsure || t.fingerprint != fingerprint(content, r.resume.Offset) {
		t.Rewind()
	}
	r.sink, r.unfinished = sink, false
	err := r.read(ctx, io.NewSectionReader(content, r.resume.Offset, 1<<62))
	t.fingerprint = fingerprint(content, r.resume.Offset)
	return err
}

// Rewind makes the next Read start at the beginning.
func (t *Tail) Rewind() { t.reader = fileReader{file: t.reader.file, growing: true} }

// Unfinished reports whether the last Read left a half-written end.
func (t *Tail) Unfinished() bool { return t.reader.unfinished }

// ReadEnd reads the half-written end as that of a finished file, and so reports
// its damage. Read still takes it up if the writer goes on after all.
func (t *Tail) ReadEnd(ctx context.Context, content io.ReaderAt, sink Sink) error {
	final := t.reader
	final.growing, final.sink = false, sink
	t.reader.unfinished = false
	return final.read(ctx, io.NewSectionReader(content, final.resume.Offset, 1<<62))
}

// fingerprint hashes both ends of the first size bytes.
func fingerprint(content io.ReaderAt, size int64) [sha256.Size]byte {
	n := min(size, fingerprintBytes)
	ends := make([]byte, 2*n)
	// A short read leaves zeros, and so a different hash.
	_, _ = content.ReadAt(ends[:n], 0)
	_, _ = content.ReadAt(ends[n:], size-n)
	return sha256.Sum256(ends)
}
