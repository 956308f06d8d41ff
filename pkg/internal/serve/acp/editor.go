package acp

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"

	"zuno/pkg/internal/model/agent"
	"zuno/pkg/internal/model/tools"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/serve/jsonrpc"
	"zuno/pkg/internal/text/notice"
)

// editor is the client's side of one session.
type editor struct {
	inSession
	peer *jsonrpc.Peer
	log  func(string)

	mu sync.Mutex
	// Warnings are held between turns, when an editor expects no message.
	listening bool
	held      []string
}

func update[Update messageChunk | toolCall | modeUpdate](e *editor, change Update) {
	_ = jsonrpc.Notify(e.peer, methodUpdate, updateParams[Update]{e.inSession, change}) // it fails only if the editor has gone
}

func (e *editor) say(text string) { update(e, messageChunk{updateMessage, textBlock{blockText, text}}) }

func (e *editor) warn(text string) {
	e.log(text)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.held = append(e.held, text)
	e.flush()
}

func (e *editor) setListening(listening bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.listening = listening
	e.flush()
}

func (e *editor) flush() {
	for ; e.listening && len(e.held) > 0; e.held = e.held[1:] {
		e.say("\n\n" + codeBlock("zuno: warning: "+notice.Plain(e.held[0])) + "\n\n")
	}
}

func (e *editor) show(event agent.Event) {
	switch event := event.(type) {
	case agent.Text:
		e.say(notice.Prose(event.Text))
	case agent.ToolStarted:
		update(e, toolCall{Update: updateNewCall, ID: event.ID, Title: notice.Plain(event.Title), Kind: kindOf(event.Tool), Status: statusInProgress})
	case agent.ToolFinished:
		update(e, toolCall{Update: updateCall, ID: event.ID, Status: outcome(event.Failed), Content: contentOf(event.Result)})
	case agent.Retry:
		e.warn(event.Notice())
	case agent.Warning:
		e.warn(event.Text)
	}
}

func kindOf(tool string) toolKind {
	switch tool {
	case tools.Shell:
		return kindExecute
	case tools.Read:
		return kindRead
	case tools.Write, tools.Edit:
		return kindEdit
	}
	return kindOther
}

func outcome(failed bool) callStatus {
	if failed {
		return statusFailed
	}
	return statusCompleted
}

// ask puts an approval to the editor's user. Anything but a clear yes is a no.
func (e *editor) ask(ctx context.Context, approval runner.Approval) (answer runner.Answer) {
	subject := toolCall{Title: notice.Plain(approval.Action), Status: statusPending, Content: contentOf(approval.Question())}
	if call, ok := agent.CallOf(ctx); ok {
		subject.ID, subject.Kind = call.ID, kindOf(call.Tool)
		defer update(e, toolCall{Update: updateCall, ID: call.ID, Status: statusInProgress})
	} else { // a server is starting, and the protocol has a question only about a call
		subject.ID, subject.Kind = rand.Text(), kindExecute
		update(e, toolCall{Update: updateNewCall, ID: subject.ID, Title: subject.Title, Kind: subject.Kind, Status: statusPending})
		defer func() { update(e, toolCall{Update: updateCall, ID: subject.ID, Status: outcome(answer == runner.No)}) }()
	}
	result, err := jsonrpc.Call[permissionResult](ctx, e.peer, methodPermission, permissionParams{e.inSession, subject, []option{
		{allowOnce, allowOnce, "Allow once"}, {allowAlways, allowAlways, "Always allow in this conversation"}, {rejectOnce, rejectOnce, "Reject"},
	}})
	switch {
	case ctx.Err() != nil:
	case err != nil:
		e.warn("the editor could not ask for approval: " + err.Error())
	case result.Outcome.Outcome != "selected":
	case result.Outcome.Option == allowOnce:
		return runner.Yes
	case result.Outcome.Option == allowAlways:
		return runner.Always
	}
	return runner.No
}

func contentOf(text string) []callContent {
	return []callContent{{"content", textBlock{blockText, codeBlock(text)}}}
}

// codeBlock keeps an editor from reading text as Markdown, where an image would
// have it fetch an address that a command chose.
func codeBlock(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + notice.Prose(strings.TrimSuffix(text, "\n")) + "\n" + fence
}
