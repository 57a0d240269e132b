package main

import (
	"context"
	"iter"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// senders is how many requests are under way at once.
const senders = 4

// encoded passes messages through as the bytes that they already are.
type encoded struct{}

func (encoded) Marshal(v any) ([]byte, error) { return v.([]byte), nil }
func (encoded) Unmarshal([]byte, any) error   { return nil }
func (encoded) Name() string                  { return "proto" }

type sender struct{ *grpc.ClientConn }

func dial(address string) sender {
	return sender{must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))}
}

// export retries a request that was pushed back, as an SDK does.
func (s sender) export(wire []byte) {
	for {
		err := s.Invoke(context.Background(), "/opentelemetry.proto.collector.trace.v1.TraceService/Export", wire, nil,
			grpc.ForceCodec(encoded{}), grpc.WaitForReady(true))
		if status.Code(err) != codes.Unavailable {
			check(err)
			return
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// sent sums up traffic that was acknowledged.
type sent struct{ spans, bytes int }

// send keeps to a rate in spans a second, or with 0 goes as fast as it is taken.
func send(address string, requests iter.Seq[request], rate float64) (total sent) {
	s := dial(address)
	defer s.Close()
	queue := make(chan []byte)
	var working sync.WaitGroup
	for range senders {
		working.Go(func() {
			for wire := range queue {
				s.export(wire)
			}
		})
	}
	start := time.Now()
	for r := range requests {
		if rate > 0 {
			time.Sleep(time.Until(start.Add(time.Duration(float64(total.spans) / rate * float64(time.Second)))))
		}
		queue <- r.wire
		total.spans, total.bytes = total.spans+r.spans, total.bytes+len(r.wire)
	}
	close(queue)
	working.Wait()
	return total
}
