package runner

import (
	"context"
	"slices"
	"strings"
	"sync"

	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

// Answer is what a person says to an [Approval].
type Answer uint8

// The answers.
const (
	No     Answer = iota
	Yes           // this time
	Always        // for the rest of the conversation
)

// Approval is put to a person before something happens.
type Approval struct {
	// Action is the command or file operation, with secrets redacted.
	Action string
	// Reasons say why it needs approval.
	Reasons []string
	// Running means that the command has started, and one of its connections waits.
	Running bool
}

// Question is what a client shows its user. A model wrote the action, so it must not be able to add lines of its own.
func (a Approval) Question() string {
	return "Zuno needs your approval, because " + notice.Plain(strings.Join(a.Reasons, ", and ")) + ":\n\n" + notice.Plain(a.Action)
}

// Conversation is one person's presence. With a nil one there is nobody to ask.
type Conversation struct {
	Ask func(context.Context, Approval) Answer

	mu       sync.Mutex
	approved []string
	asking   chan struct{} // while a question is open; closed by its answer
}

// seekApproval gets each question approved, or returns the refusal.
func (c *Conversation) seekApproval(ctx context.Context, about Approval, questions []gate.Question) error {
	if c == nil {
		return nobodyToAsk(questions[0])
	}
	for {
		approval, keys, open := c.next(about, questions)
		if len(keys) == 0 {
			return nil
		}
		if open == nil {
			return c.answered(c.Ask(ctx, approval), approval, keys)
		}
		// One question at a time, so that "always" covers those that were waiting.
		select {
		case <-open:
		case <-ctx.Done():
			return notApproved(approval)
		}
	}
}

// next returns what is still to be approved. If another question is open, it also
// returns that one's channel; otherwise it is the caller's turn to ask.
func (c *Conversation) next(about Approval, questions []gate.Question) (approval Approval, keys []string, open <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	approval = about
	for _, question := range questions {
		if !slices.Contains(c.approved, question.Key) {
			approval.Reasons, keys = append(approval.Reasons, question.Text), append(keys, question.Key)
		}
	}
	if open = c.asking; open == nil && len(keys) > 0 {
		c.asking = make(chan struct{})
	}
	return approval, keys, open
}

func (c *Conversation) answered(answer Answer, approval Approval, keys []string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.asking)
	c.asking = nil
	if answer == No {
		return notApproved(approval)
	}
	if answer == Always {
		c.approved = append(c.approved, keys...)
	}
	return nil
}

func notApproved(approval Approval) error {
	return policy.Errorf(policy.PermissionDenied, "not approved: %s", approval.Reasons[0]).Hint("nothing ran; find another way, or get it approved")
}

func nobodyToAsk(question gate.Question) error {
	refusal := policy.Errorf(policy.ApprovalRequired, "%s, and there is nobody to ask", question.Text)
	switch question.Reason {
	case gate.ReasonRule, gate.ReasonGit:
		refusal = refusal.Hint("--auto answers a rule's question; `zuno debug permissions` shows the rules")
	case gate.ReasonDestructive:
		refusal = refusal.Hint("in a sandbox, removing files by name needs no approval, and nor does a program that an allow rule names")
	case gate.ReasonStrict:
		refusal = refusal.Hint("`zuno debug permissions` shows which layer set the strict mode")
	default:
	}
	return refusal.Hint("to approve it yourself, run it at zuno's interactive prompt")
}
