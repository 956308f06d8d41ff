package zuno

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

const auditListUsage = `Usage: zuno audit list [--json]

Print the audit log, oldest record first: number, time, outcome, surface, mode
or error code, and command. It checks nothing; "zuno audit verify" does.`

const auditVerifyUsage = `Usage: zuno audit verify

Check the audit log's chain. Name the first record that was edited, removed or
reordered, or say that the log was cut short, and exit 1.`

func auditListSubcommand() subcommand {
	return subcommand{
		name:      "audit list",
		summary:   "show what ran and what was refused",
		usage:     auditListUsage,
		flags:     []flags.Flag{{Name: jsonFlag, Help: "print each record whole, as one line of JSON"}},
		action:    auditList,
		flagsOnly: true,
	}
}

func auditVerifySubcommand() subcommand {
	return subcommand{
		name:      "audit verify",
		summary:   "check that the audit log is as it was written",
		usage:     auditVerifyUsage,
		action:    auditVerify,
		flagsOnly: true,
	}
}

func auditList(_ flags.Syntax, line flags.Line) (int, error) {
	log := audit.Log{Dir: paths.StateDir()}
	out := bufio.NewWriter(os.Stdout)
	for entry, err := range log.Lines() {
		switch {
		case err != nil:
			return 0, cmp.Or(out.Flush(), err)
		case !json.Valid(entry.Text):
			notice.Warn(os.Stderr, fmt.Sprintf("%s:%d is not a record; run `zuno audit verify`", entry.File, entry.Number))
		case line.Has(jsonFlag):
			_, err = fmt.Fprintln(out, notice.JSON(strings.TrimSuffix(string(entry.Text), "\n")))
		default:
			_, err = fmt.Fprintln(out, notice.Plain(summarise(entry.Text)))
		}
		if err != nil {
			return 0, err
		}
	}
	return 0, out.Flush()
}

func summarise(record []byte) string {
	var r struct {
		Seq                                  uint64
		Time, Surface, Outcome, Code, Target string
		Secret                               string
		Command                              []string
		Effective                            struct{ Mode string }
		Truncated                            bool
	}
	_ = json.Unmarshal(record, &r) // a field whose type a later version changed stays blank
	words := r.Command
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \"'\\") {
			words[i] = strconv.Quote(word)
		}
	}
	if r.Truncated {
		words = append(words, "[truncated]")
	}
	if r.Target != "" {
		words = append(words, "->", r.Target)
	}
	return fmt.Sprintf("%6d  %s  %-10s  %-6s  %-20s  %s",
		r.Seq, r.Time, r.Outcome, r.Surface, cmp.Or(r.Code, r.Secret, r.Effective.Mode), strings.Join(words, " "))
}

func auditVerify(flags.Syntax, flags.Line) (int, error) {
	log := audit.Log{Dir: paths.StateDir()}
	report, err := log.Verify()
	if err != nil {
		return 0, err
	}
	if report.Fault != nil {
		_, err = fmt.Println("fault:", notice.Plain(report.Fault.String()))
		notice.Hint(os.Stderr, audit.StartAfresh)
		return policy.ExitFault, err
	}
	text := fmt.Sprintf("ok: %d records verified in %s", report.Records, log.Dir)
	if report.Expired > 0 {
		text += fmt.Sprintf("; %d older ones have expired", report.Expired)
	}
	_, err = fmt.Println(notice.Plain(text))
	return 0, err
}
