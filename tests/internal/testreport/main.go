// Command testreport runs a command that prints what `go test -json` does, and keeps only what a
// reader needs: a line for each package, the output of what failed, and the totals. It fails if a
// test skips for a reason that .ci/expected-skips does not give.
//
// Usage, from the top of the checkout: testreport [FLAGS] COMMAND...
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("testreport: ")
	when := flag.String("when", "", "the `conditions` of this run, besides those of the host, separated by commas")
	totals := flag.String("totals", "", "a `file` to which the last line is also appended")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("name a command, such as go test -json ./...")
	}
	list, err := os.ReadFile(listPath)
	if err != nil {
		log.Fatal(err)
	}
	expected, err := parseSkips(string(list), append(hostConditions(), strings.Split(*when, ",")...))
	if err != nil {
		log.Fatal(err)
	}
	counted, err := run(os.Stdout, expected, flag.Args())
	if *totals != "" {
		err = errors.Join(err, appendLine(*totals, counted.String()))
	}
	if err != nil {
		log.Print(err)
	}
	fmt.Println(counted)
	if err != nil {
		os.Exit(1)
	}
}

// run reports on the tests of argv. The error is nil only if they are all in order.
func run(out io.Writer, expected []expectedSkip, argv []string) (counts, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stderr = os.Stdin, os.Stderr
	events, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return counts{}, err
	}
	r := report{out: out, expected: expected, output: map[testID][]byte{}}
	err = errors.Join(r.read(events), cmd.Wait())
	switch {
	case r.failed > 0:
		err = errors.New("some tests failed")
	case err == nil && r.passed == 0:
		err = errors.New("no test passed")
	}
	return r.counts, err
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}
