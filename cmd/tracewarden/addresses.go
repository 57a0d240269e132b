package main

import (
	"fmt"
	"net"
)

// listenFlag is an address to listen on.
type listenFlag struct {
	name, usual string
	address     *string
}

func (s *settings) listenFlags() []listenFlag {
	return []listenFlag{
		{"otlp-grpc", "127.0.0.1:4317", &s.otlpGRPC}, {"otlp-http", "127.0.0.1:4318", &s.otlpHTTP}, {"http", "127.0.0.1:9464", &s.webAddr},
	}
}

// settlePorts checks the addresses, and turns port 0 into a free port: the OTLP
// receiver would not say which it took. With avoidBusy, an address that was not
// given is the usual one if that is free, and else any.
func (s *settings) settlePorts(avoidBusy bool) error {
	for _, flag := range s.listenFlags() {
		candidates := []string{flag.usual, "127.0.0.1:0"}
		if given := *flag.address; given != "" {
			_, port, err := net.SplitHostPort(given)
			if err != nil {
				return fmt.Errorf("--%s must be host:port, such as %s, not %q", flag.name, flag.usual, given)
			}
			if port != "0" {
				continue
			}
			candidates = []string{given}
		} else if !avoidBusy {
			continue
		}
		listener, err := listenOnFirst(candidates)
		if err != nil {
			return fmt.Errorf("--%s: %w", flag.name, err)
		}
		defer listener.Close() // held until each flag has a port of its own
		*flag.address = listener.Addr().String()
	}
	return nil
}

func listenOnFirst(addresses []string) (listener net.Listener, err error) {
	for _, address := range addresses {
		if listener, err = net.Listen("tcp", address); err == nil {
			break
		}
	}
	return listener, err
}
