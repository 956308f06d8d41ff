// Package tools is what a model can do: run a shell command, and read, write or
// edit a file. Zuno's own agent and its MCP server both offer these, and every
// call goes through package runner.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"zuno/pkg/internal/run/runner"
	"zuno/pkg/policy"
)

// The tools' names.
const (
	Shell = "shell"
	Read  = "read"
	Write = "write"
	Edit  = "edit"
)

// Box holds the tools of one agent in one conversation.
type Box struct {
	Runner *runner.Runner
	// Agent names the agent whose limits apply. If empty, it is the configured one.
	Agent string
	// Conversation is who to ask for approval, or nil.
	Conversation *runner.Conversation
	// Dir, if set, is where a command starts unless its call says otherwise.
	Dir string
	// Model means that the caller is Zuno's own agent, which the audit log then says.
	Model bool
}

// Result is what a call has to tell the model. It has been redacted, and is valid UTF-8.
type Result struct {
	Text string
	// Failed means a refusal, an error or an exit code other than zero.
	Failed bool
	// Redacted means that a credential was replaced, which Text then says too.
	Redacted bool
	// Shell is set if a command ran.
	Shell *ShellResult
}

// Call runs a tool. Whatever goes wrong, a bad name or bad arguments included,
// is a result that the model can learn from.
func (b Box) Call(ctx context.Context, name string, arguments json.RawMessage) Result {
	var result Result
	var err error
	switch name {
	case Shell:
		result, err = call(ctx, arguments, b.shell)
	case Read:
		result, err = call(ctx, arguments, b.read)
	case Write:
		result, err = call(ctx, arguments, b.write)
	case Edit:
		result, err = call(ctx, arguments, b.edit)
	default:
		err = policy.Errorf(policy.InvalidCommand, "there is no tool %q", name).Hint("use one of the tools that were offered")
	}
	if err != nil {
		result = b.Failure(err)
	}
	result.Text = strings.ToValidUTF8(result.Text, "\uFFFD")
	return result
}

func call[Arguments any](ctx context.Context, text json.RawMessage, tool func(context.Context, Arguments) (Result, error)) (Result, error) {
	var arguments Arguments
	if len(text) == 0 {
		text = json.RawMessage("{}")
	}
	if err := DecodeStrictly(text, &arguments); err != nil {
		return Result{}, BadArguments(err.Error())
	}
	return tool(ctx, arguments)
}

// DecodeStrictly is [json.Unmarshal], but an unknown field is an error.
func DecodeStrictly(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return errors.New("there is text after the object")
	}
	return nil
}

// BadArguments is the error of a call whose arguments do not fit its tool.
func BadArguments(why string) error {
	return policy.Errorf(policy.InvalidCommand, "the arguments are wrong, so nothing was done: %s", why).
		Hint("send one JSON object that follows the tool's schema")
}

// Failure tells the model of an error.
func (b Box) Failure(err error) Result {
	text := describeError(err)
	return Result{Text: text, Failed: true}.WithRedaction(b.Runner.RedactWith(nil, text))
}

func describeError(err error) string {
	typed := policy.AsError(err)
	return strings.Join(append([]string{"zuno: " + typed.Error()}, typed.Hints...), "\nzuno: hint: ")
}

// Title says in a line what a call would do, for a person to see. It is redacted,
// but may hold any character.
func (b Box) Title(name string, arguments json.RawMessage) string {
	var subject struct{ Command, Path string }
	_ = json.Unmarshal(arguments, &subject) // the call itself reports bad arguments
	return strings.TrimSpace(name + " " + b.Runner.Redact(subject.Command+subject.Path))
}
