// Command bench measures Zuno beside bare bubblewrap and other agent sandboxes,
// and prints Markdown tables. Run it from the top of the checkout, by `make bench`.
//
// Each group of measurements is one file, and one line in groups.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
)

// A group measures one thing and prints its table.
type group struct {
	name string
	run  func(*bench) error
}

func (g group) String() string { return g.name }

func groups() []group {
	return []group{
		{"startup", measureStartup},
		{"api", measureAPI},
		{"serve", measureServe},
		{"large", measureLargeWorkspace},
		{"features", measureFeatures},
		{"drafts", measureDrafts},
		{"scale", measureScale},
		{"work", measureWork},
		{"mcp", measureMCP},
		{"prompt", measurePrompt},
		{"turn", measureTurn},
		{"config", measureConfig},
		{"gates", measureGates},
		{"memory", measureMemory},
		{"pipe", measurePipe},
		{"proxy", measureProxy},
		{"secret", measureSecret},
		{"connect", measureConnect},
		{"audit", measureAudit},
		{"redact", measureRedaction},
	}
}

// options holds the command line.
type options struct {
	groups, peers string
	rounds, uid   int
	bin, cache    string
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	if len(os.Args) == 3 && os.Args[1] == appendArgument {
		timeOneAppend(os.Args[2])
		return
	}
	var opts options
	flag.StringVar(&opts.groups, "groups", names(groups()), "the `list` of measurements to make")
	flag.StringVar(&opts.peers, "peers", names(peers()), "the `list` of other sandboxes to measure; may be empty")
	flag.IntVar(&opts.rounds, "rounds", 200, "runs of each quick command; slow ones get a share of this")
	flag.IntVar(&opts.uid, "uid", os.Getuid(), "measure as this user, who must be able to read -bin and -cache (needs root)")
	flag.StringVar(&opts.bin, "bin", "bin", "the `directory` of Zuno's programs")
	flag.StringVar(&opts.cache, "cache", ".cache/bench", "the `directory` that keeps peers and workspaces between runs")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; -help lists the flags", flag.Arg(0))
	}
	if err := run(opts); err != nil {
		log.Fatal(err)
	}
}

func run(opts options) error {
	if opts.rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	if opts.uid < 0 || opts.uid != os.Getuid() && os.Getuid() != 0 {
		return errors.New("-uid takes a user's number, and only root can measure as another user")
	}
	chosenGroups, err := choose(groups(), opts.groups)
	if err != nil {
		return fmt.Errorf("-groups: %w", err)
	}
	chosenPeers, err := choose(peers(), opts.peers)
	if err != nil {
		return fmt.Errorf("-peers: %w", err)
	}
	if online, err := hasNetwork(); err != nil {
		return err
	} else if online && len(chosenPeers) > 0 {
		return rerunOffline(opts.cache, chosenPeers)
	}
	b, err := newBench(opts, chosenPeers)
	if err != nil {
		return err
	}
	defer b.stderr.Close()
	if err := b.printMachine(); err != nil {
		return err
	}
	for _, g := range chosenGroups {
		if err := g.run(b); err != nil {
			return fmt.Errorf("%s: %w", g, err)
		}
	}
	return nil
}

// choose picks from all the items that a comma-separated list names.
func choose[T fmt.Stringer](all []T, list string) ([]T, error) {
	var chosen []T
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		i := slices.IndexFunc(all, func(item T) bool { return item.String() == name })
		if i < 0 {
			return nil, fmt.Errorf("%q is not one of %s", name, names(all))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func names[T fmt.Stringer](all []T) string {
	list := make([]string, len(all))
	for i, item := range all {
		list[i] = item.String()
	}
	return strings.Join(list, ",")
}
