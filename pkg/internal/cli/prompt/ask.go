package prompt

import (
	"context"
	"os"

	"zuno/pkg/internal/model/agent"
	"zuno/pkg/internal/run/runner"
)

// askModel runs a turn under the current agent, in the current directory.
func (s *session) askModel(text string) error {
	if err := agent.CheckPrompt(text); err != nil {
		return err
	}
	if err := s.openChat(); err != nil {
		return err
	}
	if err := s.chat.SetAgent(s.agent); err != nil {
		return err
	}
	s.chat.SetDir(s.dir)
	s.series.Do(func(ctx context.Context) {
		printer := &agent.Printer{Out: os.Stdout, Err: os.Stderr}
		stop, err := s.chat.Turn(ctx, []string{text}, func(event agent.Event) {
			if printer.Print(event) != nil {
				s.series.Interrupt()
			}
		})
		s.exitCode = printer.End(stop, err)
	})
	return nil
}

func (s *session) openChat() (err error) {
	if s.chat != nil {
		return nil
	}
	options := agent.Options{Agent: s.agent}
	if s.conversation != nil {
		// The model gets its own conversation, so that an "always" for the user's commands does not cover its calls.
		options.Conversation = &runner.Conversation{Ask: func(ctx context.Context, approval runner.Approval) runner.Answer {
			answer := s.askApproval(ctx, approval)
			if s.input.interrupted {
				s.series.Interrupt()
			}
			return answer
		}}
	}
	s.chat, err = agent.New(s.runner, options)
	return err
}

func (s *session) forget(string) error {
	if s.chat != nil {
		s.chat.Close()
		s.chat = nil
	}
	return nil
}
