// Package jsonrpc is one end of a JSON-RPC 2.0 connection that has a message on
// each line, as MCP and ACP use on stdio. Both ends may call and be called.
//
// Make a [Peer], give it methods with [Handle] and [Listen], and run
// [Peer.Serve]. Meanwhile [Call] and [Notify] reach the other end. A line that is
// malformed or too long gets an error, and the connection goes on.
package jsonrpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"zuno/pkg/internal/sys/budget"
)

const (
	// MaxMessageSize is the longest line that a Peer accepts.
	MaxMessageSize = 16 << 20
	// MaxRequests is how many requests a Peer handles at once. More get [Busy],
	// since to stop reading would also hold back cancellations.
	MaxRequests = 128
	// maxHeld bounds the bytes of all requests that are being handled. One that does
	// not fit waits for as long as others are ending, and then gets [Busy].
	maxHeld = MaxMessageSize + 4<<20
	// flushTimeout is how long a closing Peer waits for the other end to read.
	flushTimeout = time.Second
)

var (
	// ErrClosed means that the connection has ended.
	ErrClosed = errors.New("the connection has ended")
	// ErrCancelled is the [context.Cause] of a handler's context after [Peer.Cancel].
	ErrCancelled = errors.New("the request was cancelled")
	// ErrNoReply is what a handler returns to leave its request unanswered.
	ErrNoReply = errors.New("no reply")
)

// Peer is one end of a connection. Once it is set up, it is safe for concurrent use.
type Peer struct {
	// Abandoned, if set, is told of each [Call] whose context ended first, so
	// that it can send the protocol's own cancellation.
	Abandoned func(ID)

	handlers  map[string]handler
	listeners map[string]func(json.RawMessage)

	// connCtx ends with the connection.
	connCtx context.Context
	end     context.CancelCauseFunc

	out io.Writer
	// writeLock is held to write a line. It is a channel so that waiting for it can be cancelled.
	writeLock chan struct{}

	held *budget.Budget

	mu       sync.Mutex
	running  map[ID]context.CancelCauseFunc
	waiting  map[ID]chan incoming
	lastID   uint64
	arrived  uint64
	working  sync.WaitGroup
	replying sync.WaitGroup
}

// handler returns what makes the line that answers a request, or nil. A line can be
// six times as long as its text, so it is made only when it can be written.
type handler func(context.Context, incoming) (encode func() []byte)

// NewPeer returns a Peer that writes to out.
func NewPeer(out io.Writer) *Peer {
	p := &Peer{
		handlers: map[string]handler{}, listeners: map[string]func(json.RawMessage){},
		running: map[ID]context.CancelCauseFunc{}, waiting: map[ID]chan incoming{},
		held: budget.New(maxHeld), out: out, writeLock: make(chan struct{}, 1),
	}
	p.connCtx, p.end = context.WithCancelCause(context.Background())
	return p
}

// Serve reads messages until in ends, ctx ends or a write fails. It then cancels
// the handlers and waits for them. The first two are not errors. A read that is
// under way goes on until the caller closes in.
func (p *Peer) Serve(ctx context.Context, in io.Reader) error {
	defer context.AfterFunc(ctx, func() { p.end(ErrClosed) })()
	go p.read(bufio.NewReaderSize(in, 64<<10))
	<-p.connCtx.Done()

	p.mu.Lock() // start sees that connCtx has ended, or has finished adding
	cause := context.Cause(p.connCtx)
	p.mu.Unlock()
	p.working.Wait()
	replied := make(chan struct{})
	go func() {
		p.replying.Wait()
		close(replied)
	}()
	select {
	case <-replied:
	case <-time.After(flushTimeout):
	}
	if errors.Is(cause, ErrClosed) {
		return nil
	}
	return cause
}

// Cancel ends the context of the handler that has this request, if there is one.
func (p *Peer) Cancel(id ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cancel := p.running[id]; cancel != nil {
		cancel(ErrCancelled)
	}
}

type arrivalKey struct{}

// Arrival numbers, from 1, the request whose handler was given ctx.
func Arrival(ctx context.Context) uint64 {
	number, _ := ctx.Value(arrivalKey{}).(uint64)
	return number
}

// Arrived is the latest [Arrival]. It tells a listener which requests came before
// its notification, though their handlers may not have begun.
func (p *Peer) Arrived() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.arrived
}

func (p *Peer) read(in *bufio.Reader) {
	for p.connCtx.Err() == nil {
		switch line, err := readLine(in); {
		case errors.Is(err, io.EOF):
			p.end(ErrClosed)
		case err != nil:
			p.end(err)
		case len(bytes.TrimSpace(line)) > 0:
			p.receive(line)
		}
	}
}

func (p *Peer) receive(line []byte) {
	m, fault := parse(line)
	switch {
	case isResponse(m): // never answered, or two peers could trade errors for ever
		if fault != nil {
			m.Error = fault
		}
		p.deliver(m)
		return
	case fault != nil:
	case m.ID == ID{}:
		if listen := p.listeners[m.Method]; listen != nil {
			listen(m.Params)
		}
	case !p.held.Take(p.connCtx, len(m.Params)):
		fault = Errorf(Busy, "requests that hold %d MiB are running; wait for one, or cancel it", maxHeld>>20)
	default:
		if fault = p.start(m); fault != nil {
			p.held.Give(len(m.Params))
		}
	}
	if fault != nil {
		_ = p.send(p.connCtx, failure(m.ID, fault)) // a failed write ends the connection
	}
}

func (p *Peer) start(request incoming) *Error {
	p.mu.Lock()
	defer p.mu.Unlock()
	handle := p.handlers[request.Method]
	switch {
	case handle == nil:
		return Errorf(MethodNotFound, "there is no method %.100q", request.Method)
	case p.connCtx.Err() != nil:
		return Errorf(Busy, "%v", ErrClosed)
	case p.running[request.ID] != nil:
		return Errorf(InvalidRequest, "a request with this id is still running")
	case len(p.running) >= MaxRequests:
		return Errorf(Busy, "%d requests are running; wait for one, or cancel it", MaxRequests)
	}
	p.arrived++
	ctx, cancel := context.WithCancelCause(context.WithValue(p.connCtx, arrivalKey{}, p.arrived))
	p.running[request.ID] = cancel
	p.working.Add(1)
	id, size := request.ID, len(request.Params)
	p.replying.Go(func() {
		reply := handle(ctx, request)
		request.Params = nil // a reply may wait long for its reader
		p.held.Give(size)
		cancel(nil)
		p.working.Done()
		// The place is freed this late so that unread replies cannot pile up, and
		// this early so that whoever has read the reply finds it free.
		p.writeLock <- struct{}{}
		p.mu.Lock()
		delete(p.running, id)
		p.mu.Unlock()
		_ = p.write(reply()) // a failed write ends the connection
	})
	return nil
}

func (p *Peer) send(ctx context.Context, line []byte) error {
	select {
	case p.writeLock <- struct{}{}:
		return p.write(line)
	case <-ctx.Done():
		return ctx.Err()
	case <-p.connCtx.Done():
		return ErrClosed
	}
}

// write releases writeLock, which the caller holds.
func (p *Peer) write(line []byte) (err error) {
	defer func() { <-p.writeLock }()
	if line != nil {
		if _, err = p.out.Write(line); err != nil {
			p.end(err)
		}
	}
	return err
}
