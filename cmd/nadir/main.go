// Nadir fits machine-learning models to their optimum, and says how close it got.
//
// Run "nadir help" for its commands.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/nadir/nadir/internal/atomicfile"
	"github.com/nadir/nadir/internal/lists"
	"github.com/nadir/nadir/internal/memory"
	"github.com/nadir/nadir/optimize"
)

const (
	exitRefused      = 1
	exitUsage        = 2
	exitNotConverged = 3
	exitInterrupted  = 130
	exitUnread       = 141 // as a shell shows SIGPIPE
)

func main() {
	cobra.EnableCommandSorting = false // the help lists them in the order of use
	if status, done := watchHeap(ulimitRoom()); done {
		os.Exit(status)
	}
	ctx := handleSignals()
	respectHeapCap()
	memory.Pace()
	os.Exit(launch(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// An app is what the commands share: where they print, and the processes that run them.
type app struct {
	*console
	job     job
	threads int
	started bool // the command line was understood
}

func newApp(j job, stdout, stderr io.Writer) *app {
	return &app{console: newConsole(stdout, stderr), job: j}
}

type subcommand interface {
	define(*cobra.Command)                  // gives it its help and its flags
	resolve(*cobra.Command, []string) error // checks the command line, before any file is read
	run(ctx context.Context, args []string) error
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "nadir",
		Short: "Fit machine-learning models to their optimum",
		Long:  "Nadir fits machine-learning models to their optimum, and says how close it got.",
		Example: `  nadir fit penguins.csv --target species
  nadir predict model.json new.csv`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().IntVar(&a.threads, "threads", 0, "use at most `N` cores (default all)")
	for _, sub := range []subcommand{
		&fitCommand{app: a}, &predictCommand{app: a}, &evalCommand{app: a}, &showCommand{app: a},
		&exportCommand{app: a}, &cvCommand{app: a}, &convertCommand{app: a}, &graphCommand{app: a},
		&curveCommand{app: a}, &minimizeCommand{app: a}, &diagnoseCommand{app: a}, &compareCommand{app: a},
		&serveCommand{app: a},
	} {
		command := &cobra.Command{Args: checkUse, PreRunE: sub.resolve, RunE: a.action(sub.run)}
		sub.define(command)
		root.AddCommand(command)
		addCompletions(command)
	}
	_ = root.RegisterFlagCompletionFunc("threads", cobra.NoFileCompletions) // the flag exists
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), ".LocalFlags.FlagUsages", "grouped .LocalFlags", 1))
	return root
}

// execute runs a command line, and returns the exit status.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	if err := a.job.checkAlike(args); err != nil {
		a.note("%v", err)
		return exitRefused
	}
	command, err := root.ExecuteContextC(ctx)
	_, outputFailed := errors.AsType[outputError](err)
	status := exitRefused
	switch {
	case err == nil:
		return 0
	case outputFailed: // it outranks whatever else went wrong
	case isUnread(err):
		return exitUnread
	case ctx.Err() != nil, errors.Is(err, context.Canceled):
		status, err = exitInterrupted, errors.New("interrupted")
	case !a.started:
		a.note("%v\nRun '%s --help' for usage.", rewordUsageError(command, err), command.CommandPath())
		return exitUsage
	case errors.Is(err, optimize.ErrNotConverged):
		status = exitNotConverged
	}
	a.note("%v", err)
	return status
}

// action makes a command's body. An error before it starts is wrong usage.
func (a *app) action(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if a.threads < 0 {
			return errors.New("--threads cannot be negative")
		}
		if a.threads > 0 {
			runtime.GOMAXPROCS(min(a.threads, runtime.NumCPU()))
		}
		if a.job.redundant {
			return errRedundant(command)
		}
		a.started = true
		return body(command.Context(), args)
	}
}

// checkUse checks a command's arguments against its usage line.
func checkUse(command *cobra.Command, args []string) error {
	return checkCount(strings.Fields(strings.TrimSuffix(command.Use, " -o FILE"))[1:], args)
}

// checkCount checks that the named arguments were given, and no others. A name with ... may be repeated.
func checkCount(names, args []string) error {
	switch {
	case len(args) < len(names):
		return fmt.Errorf("%s is missing", strings.NewReplacer("...", "", "|", " or ").Replace(names[len(args)]))
	case len(args) > len(names) && !strings.Contains(lists.Join(names), "..."):
		return fmt.Errorf("%q is one argument too many", args[len(names)])
	}
	return nil
}

// release is set by the linker for an archive.
var release string

// version is the release, or else what the go command recorded: the module's
// version after go install, and the tag or commit of a checkout.
func version() string {
	built := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = cmp.Or(info.Main.Version, built)
	}
	return fmt.Sprintf("%s, built by %s for %s/%s", cmp.Or(release, built), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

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
