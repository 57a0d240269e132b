package tracefile

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tracewarden/tracewarden/internal/textfile"
	"github.com/tracewarden/tracewarden/internal/tracefile/jsonstream"
	"github.com/tracewarden/tracewarden/internal/tracefile/transcript"
)

const (
	sniffBytes = 512
	// maxGzipLayers allows for a .gz that a download or an upload compressed again.
	maxGzipLayers = 3
)

// fileReader reads one file into a Sink.
type fileReader struct {
	file File
	sink Sink
	findings
	// growing says that the end of the file may be half written.
	growing bool
	// resume is where a later read can go on. It stays zero in a file that
	// must be decompressed or transcoded, whose offsets are not the text's.
	resume   checkpoint
	seekable bool
	// unfinished is the half-written end that a growing file was left at.
	unfinished *Problem
}

// checkpoint is a place between two documents.
type checkpoint struct {
	jsonstream.Position
	documents int // before this place, damaged ones included
}

func (r *fileReader) read(ctx context.Context, source io.Reader) error {
	head, source := textfile.Peek(source, sniffBytes)
	r.seekable = true
	for layers := 0; layers < maxGzipLayers && bytes.HasPrefix(head, []byte("\x1f\x8b")); layers++ {
		unzipped, err := gzip.NewReader(source)
		if err != nil {
			r.readFailed(0, err)
			return ctx.Err()
		}
		r.seekable = false
		head, source = textfile.Peek(unzipped, sniffBytes)
	}
	var err error
	switch archive := archiveKind(head); {
	case archive != "":
		r.report(stray, 0, fmt.Errorf("this is a %s file; unpack it first", archive))
	case textfile.IsWide(head):
		r.seekable = false
		err = r.readJSON(ctx, textfile.NewReader(source))
	default:
		err = r.readJSON(ctx, source)
	}
	if err == nil && ctx.Err() == nil {
		r.conclude()
		return nil
	}
	return errors.Join(err, ctx.Err())
}

func archiveKind(head []byte) string {
	for kind, magic := range map[string]string{"zip": "PK\x03\x04", "zstd": "\x28\xb5\x2f\xfd", "xz": "\xfd7zXZ", "bzip2": "BZh9"} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return kind
		}
	}
	if len(head) > 262 && string(head[257:262]) == "ustar" && head[99] == 0 {
		return "tar"
	}
	return ""
}

func (r *fileReader) readJSON(ctx context.Context, text io.Reader) error {
	scanner := jsonstream.NewScanner(text, r.resume.Position, transcript.IsMessage)
	documents := r.resume.documents
	for ctx.Err() == nil && !r.hopeless() {
		item, ok := scanner.Next()
		switch {
		case ctx.Err() != nil:
			return nil
		case (!ok || item.Unfinished && errors.Is(item.Err, jsonstream.ErrCutShort)) && scanner.Err() != nil:
			at, _ := scanner.Position()
			r.readFailed(max(item.Line, min(at.Newlines+1, int(at.Offset))), scanner.Err())
			return nil
		case !ok:
			return nil
		case item.Unfinished && r.growing:
			r.unfinished = &Problem{File: r.file.Path, Line: item.Line, Err: item.Err}
			return nil
		}
		if !errors.Is(item.Err, jsonstream.ErrNotJSON) {
			documents++
		}
		if err := r.readItem(item, documents); err != nil {
			return err
		}
		if at, resumable := scanner.Position(); resumable && r.seekable {
			r.resume = checkpoint{at, documents}
		}
	}
	return nil
}

func (r *fileReader) readItem(item jsonstream.Item, number int) error {
	if item.Err != nil {
		r.report(classifyDamage(item), item.Line, item.Err)
		return nil
	}
	doc := parseDocument(item.Text, transcript.Origin{File: r.file.Name, Number: number})
	switch format := detect(doc); {
	case format != nil:
		r.recognise(format.console)
		batch := newBatch()
		if err := format.decode(doc, batch); err != nil {
			r.report(damage, item.Line, fmt.Errorf("%s: %w", format.name, err))
		}
		return r.deliver(batch)
	case doc.has("resourceMetrics") || doc.has("resource_metrics"):
		r.sawMetrics = true
	case len(doc.fields) > 0 || doc.IsArray():
		r.report(classifyUnknown(doc), item.Line, unknownDocument(doc))
	default: // {} is an OTLP request with nothing in it
		r.sawEmpty = true
	}
	return nil
}

func (r *fileReader) deliver(batch Batch) error {
	if batch.Traces.SpanCount() == 0 && batch.Logs.LogRecordCount() == 0 {
		return nil
	}
	r.delivered = true
	return r.sink.Batch(batch)
}

// readFailed reports an error of the disk or of gzip.
func (r *fileReader) readFailed(line int, err error) {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the compressed data is cut short")
		if r.growing {
			r.unfinished = &Problem{File: r.file.Path, Line: line, Err: err}
			return
		}
	default:
		err = fmt.Errorf("reading stopped: %w", fileProblem("", err).Err)
	}
	r.report(damage, line, err)
}
