package prompt

import (
	"context"
	"fmt"
	"os"
	"strings"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/configfile"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

// firstOutcome finds how commands will run. On a host that cannot confine, a
// person may choose to go on without a sandbox, if no setting says otherwise.
func firstOutcome(commands *runner.Runner) (decide.Outcome, error) {
	outcome, refusal := commands.Try("")
	if refusal == nil || !outcome.MayAsk || !onTerminal() {
		return outcome, refusal
	}
	notice.Warn(os.Stderr, policy.AsError(refusal).Detail)
	fmt.Fprintln(os.Stderr, "y: yes, this time; a: always, saved in your global config; n: no")
	switch ask("Run natively, without a sandbox? [y/a/n] ", readAnswer) {
	case runner.No:
		return outcome, refusal
	case runner.Always:
		path, err := configfile.SaveNativeBackend()
		if err != nil {
			return outcome, err
		}
		notice.Warn(os.Stderr, "saved sandbox.backend: native in "+path+"; remove it to be confined again")
	case runner.Yes:
	}
	commands.Amend((*config.Config).UseNative)
	return commands.Try("")
}

func (s *session) askApproval(ctx context.Context, approval runner.Approval) (answer runner.Answer) {
	if approval.Running {
		return askWhileRunning(ctx, approval)
	}
	fmt.Fprintln(os.Stderr, "zuno: this needs your approval:", notice.Plain(approval.Action))
	for _, reason := range approval.Reasons {
		fmt.Fprintln(os.Stderr, "  -", notice.Plain(reason))
	}
	s.series.WhileIdle(func() { answer = ask("Allow it? Yes, always in this conversation, or no [y/a/n] ", s.input.answer) })
	return answer
}

// readAnswer leaves the terminal's modes alone.
func readAnswer(question string) (string, error) {
	fmt.Fprint(os.Stderr, question)
	line, err := readLine()
	if err != nil {
		fmt.Fprintln(os.Stderr)
	}
	return line, err
}

// ask repeats a question until it is answered. Saying nothing is no.
func ask(question string, read func(question string) (string, error)) runner.Answer {
	for {
		line, err := read(question)
		if err != nil {
			return runner.No
		}
		switch strings.ToLower(strings.TrimSpace(line)) {
		case "y", "yes":
			return runner.Yes
		case "a", "always":
			return runner.Always
		case "n", "no", "":
			return runner.No
		}
	}
}
