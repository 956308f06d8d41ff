package flags

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/version"
	"zuno/pkg/internal/text/notice"
)

// Run is the body of a main function. It parses args, answers --help and
// --version, and otherwise calls action. It prints any error, and returns the
// exit code.
func (s Syntax) Run(args []string, stdout, stderr io.Writer, action func(Line) (exitCode int, err error)) int {
	line, err := s.Parse(args)
	exitCode := 0
	switch {
	case err != nil:
	case line.Has(Help) || line.Has(ShortHelp):
		_, err = io.WriteString(stdout, s.HelpText())
	case line.Has(Version):
		program, _, _ := strings.Cut(s.Command, " ")
		_, err = fmt.Fprintln(stdout, program, version.String())
	default:
		exitCode, err = action(line)
	}
	if err != nil {
		return notice.Fail(stderr, err)
	}
	return exitCode
}

// HelpText is the usage, followed by a table of the flags.
func (s Syntax) HelpText() string {
	common := Common()
	common[0].Name = ShortHelp + ", " + Help
	return strings.TrimSpace(s.Usage) + "\n\n" + Table("Flags", Rows(slices.Concat(s.Flags, common)))
}

// Common describes the switches that every [Syntax] accepts.
func Common() []Flag {
	return []Flag{{Name: Help, Help: "print this help"}, {Name: Version, Help: "print the version"}}
}

// Rows describes each flag. Its choices get a row of their own, with no term.
func Rows(list []Flag) (rows []Row) {
	for _, flag := range list {
		rows = append(rows, Row{strings.TrimSpace(flag.Name + " " + flag.Value), flag.Help})
		if len(flag.Choices) > 0 {
			values := slices.Concat([]string{flag.Choices[0] + " (default)"}, flag.Choices[1:])
			rows = append(rows, Row{Text: strings.Join(values, ", ")})
		}
	}
	return rows
}

// Row is a line of a [Table].
type Row struct{ Term, Text string }

// Table lays out a section of help in two columns.
func Table(title string, rows []Row) string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row.Term))
	}
	out := []byte(title + ":\n")
	for _, row := range rows {
		out = fmt.Appendf(out, "  %-*s  %s\n", width, row.Term, row.Text)
	}
	return string(out)
}
