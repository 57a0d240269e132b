package tracefile

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tracewarden/tracewarden/internal/intake/tracefile/jsonstream"
)

const (
	// The tags of length-delimited fields 1 and 2. In every signal a request
	// holds resources in 1, a resource its scopes in 2, and a scope its records in 2.
	tagField1 = 0x0a
	tagField2 = 0x12
	// framePrefix is the big-endian length that the Collector's file exporter
	// writes before each request.
	framePrefix = 4
)

var errProtobufCut = errors.New("the file ends in the middle of a message")

// looksLikeRequest tells a request from text, which may start with 0x0a, a line
// break, as well, but never holds 0x12.
func looksLikeRequest(head []byte) bool {
	if len(head) == 0 || head[0] != tagField1 {
		return false
	}
	size, n := protowire.ConsumeVarint(head[1:])
	if n < 0 || len(head) < n+3 {
		return false
	}
	tag := head[n+1]
	inner, m := protowire.ConsumeVarint(head[n+2:])
	return (tag == tagField1 || tag == tagField2) && m > 0 && inner < size && bytes.IndexByte(head, tagField2) >= 0
}

// looksLikeFrames passes over the empty frames that empty requests leave.
func looksLikeFrames(head []byte) bool {
	for len(head) > framePrefix && binary.BigEndian.Uint32(head) == 0 {
		head = head[framePrefix:]
	}
	return len(head) > framePrefix && head[0] < ' ' && head[0] != tagField1 && looksLikeRequest(head[framePrefix:])
}

// readProtobuf reads frames one by one, or a bare request resource by resource:
// each of those is a request in itself.
func (r *fileReader) readProtobuf(ctx context.Context, source io.Reader) error {
	in := bufio.NewReader(source)
	for at := r.resume; ctx.Err() == nil && !r.hopeless(); {
		message, size, err := nextMessage(in, r.layout == protobufFrames)
		place := func(err error) error {
			return fmt.Errorf("OTLP protobuf, message %d at byte %d: %w", at.documents+1, at.Offset, err)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errProtobufCut) && r.growing:
			r.unfinished = true
			return nil
		case errors.Is(err, errProtobufCut) || errors.Is(err, errBadPrefix):
			r.report(damage, 0, place(err))
			return nil
		case err != nil:
			r.readFailed(0, err)
			return nil
		}
		batch, err := r.decodeProtobuf(message)
		if err != nil {
			r.report(damage, 0, place(err))
		} else if err := r.deliver(batch); err != nil {
			return err
		}
		at.Offset += size
		at.documents++
		r.reached(at)
	}
	return nil
}

var errBadPrefix = fmt.Errorf("its length is damaged or above the limit of %d MiB; the rest of the file is skipped", jsonstream.MaxBytes>>20)

// nextMessage returns a request and the bytes it took in the file.
func nextMessage(in *bufio.Reader, framed bool) (message []byte, size int64, err error) {
	head, err := in.Peek(1 + binary.MaxVarintLen32)
	if len(head) == 0 || err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, err
	}
	var length uint64
	prefix := framePrefix
	switch {
	case framed && len(head) >= framePrefix:
		length = uint64(binary.BigEndian.Uint32(head))
	case framed:
		return nil, 0, errProtobufCut
	case err != nil && len(bytes.TrimSpace(head)) == 0: // a shell or an editor ended the line
		return nil, 0, io.EOF
	default:
		length, prefix = protowire.ConsumeVarint(head[1:])
		if prefix < 0 && err != nil {
			return nil, 0, errProtobufCut
		}
		if prefix++; prefix <= 0 || head[0] != tagField1 {
			return nil, 0, errBadPrefix
		}
	}
	if length > jsonstream.MaxBytes {
		return nil, 0, errBadPrefix
	}
	// Growing with the data keeps a false length from claiming memory.
	size = int64(prefix) + int64(length)
	if message, err = io.ReadAll(io.LimitReader(in, size)); err != nil {
		return nil, 0, err
	}
	if int64(len(message)) < size {
		return nil, 0, errProtobufCut
	}
	if framed {
		message = message[framePrefix:]
	}
	return message, size, nil
}

func (r *fileReader) decodeProtobuf(request []byte) (batch Batch, err error) {
	batch = newBatch()
	switch signalOf(request) {
	case metricsSignal:
		r.sawMetrics = true
		return batch, nil
	case logsSignal:
		batch.Logs, err = (&plog.ProtoUnmarshaler{}).UnmarshalLogs(request)
	default:
		batch.Traces, err = (&ptrace.ProtoUnmarshaler{}).UnmarshalTraces(request)
	}
	r.recognise(false)
	return batch, err
}
