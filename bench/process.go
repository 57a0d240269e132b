package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// process is a collector under measurement.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

func launch(environment []string, program string, args ...string) *process {
	p := &process{exec.Command(program, args...), make(chan struct{})}
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), environment...), os.Stderr
	check(p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // await notices an early end
		close(p.exited)
	}()
	onExit(p.stop)
	return p
}

func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
	<-p.exited
}

// await polls until done, and gives up if the process ends or half an hour passes.
func (p *process) await(what string, interval time.Duration, done func() bool) {
	for deadline := time.After(30 * time.Minute); !done(); {
		select {
		case <-p.exited:
			check(fmt.Errorf("%s ended during the wait for %s", p.cmd.Path, what))
		case <-deadline:
			check(fmt.Errorf("gave up the wait for %s", what))
		case <-time.After(interval):
		}
	}
}

func (p *process) awaitPort(address string) {
	p.await(address, 50*time.Millisecond, func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
}

// memory is the resident size in bytes, now and at its peak.
func (p *process) memory() (now, peak float64) {
	status := must(must(procfs.NewProc(p.cmd.Process.Pid)).NewStatus())
	return float64(status.VmRSS), float64(status.VmHWM)
}

// cpu is user and system time in seconds.
type cpu struct{ collector, engine float64 }

func (c cpu) since(earlier cpu) cpu {
	return cpu{c.collector - earlier.collector, c.engine - earlier.engine}
}
func (c cpu) total() float64 { return c.collector + c.engine }

// cpu takes for the engine any child of the collector, and any other child of this process.
func (p *process) cpu() (used cpu) {
	pid := p.cmd.Process.Pid
	for _, proc := range must(procfs.AllProcs()) {
		switch stat, err := proc.Stat(); {
		case err != nil: // it has ended
		case stat.PID == pid:
			used.collector = stat.CPUTime()
		case stat.PPID == pid || stat.PPID == os.Getpid():
			used.engine += stat.CPUTime()
		}
	}
	return used
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}
