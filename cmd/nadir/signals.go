package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/nadir/nadir/internal/atomicfile"
)

// interruptions catches Ctrl-C, SIGTERM and SIGHUP.
func interruptions() <-chan os.Signal {
	signal.Ignore(syscall.SIGPIPE) // a message that nobody reads must not end a fit
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	return signals
}

// handleSignals returns a context that ends at Ctrl-C, SIGTERM or SIGHUP. A second Ctrl-C or SIGTERM ends the process.
func handleSignals() context.Context {
	signals := interruptions()
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		time.AfterFunc(time.Second, func() { // millions of coefficients take seconds to write
			fmt.Fprintln(os.Stderr, "\nnadir: stopping, and saving any work so far; another Ctrl-C gives that up")
		})
		// One event may send two signals: timeout sends its own twice, and both the shell and the terminal send SIGHUP.
		const duplicateWithin = 100 * time.Millisecond
		first := time.Now()
		for next := range signals {
			if next != syscall.SIGHUP && time.Since(first) > duplicateWithin {
				atomicfile.Abandon()
				os.Exit(exitInterrupted)
			}
		}
	}()
	return ctx
}

// abandonable runs work that leaves nothing to save or clear up, and does not wait for it once ctx ends.
func abandonable[T any](ctx context.Context, work func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
