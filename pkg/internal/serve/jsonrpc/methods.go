package jsonrpc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
)

// Handle has p answer requests for a method, each in a goroutine of its own. An
// error that is not an [Error] is sent as an [InternalError]. It must be called
// before [Peer.Serve].
func Handle[Params, Result any](p *Peer, method string, answer func(context.Context, Params) (Result, error)) {
	p.handlers[method] = func(ctx context.Context, request incoming) func() []byte {
		id := request.ID
		var result Result
		params, err := decode[Params](request.Params)
		if err == nil {
			result, err = answer(ctx, params)
		} else {
			err = Errorf(InvalidParams, "the parameters of %s are wrong: %v", method, err)
		}
		return func() (line []byte) {
			if err == nil {
				line, err = (&message[*Result]{ID: id, Result: &result}).encode()
			}
			if err == nil || errors.Is(err, ErrNoReply) {
				return line
			}
			fault, typed := errors.AsType[*Error](err)
			if !typed {
				fault = Errorf(InternalError, "%v", err)
			}
			return failure(id, fault)
		}
	}
}

// Listen has p pass on a method's notifications, in order. No later message is
// read until listener returns, so it must not wait on a [Call]. A notification with
// the wrong parameters is dropped. It must be called before [Peer.Serve].
func Listen[Params any](p *Peer, method string, listener func(Params)) {
	p.listeners[method] = func(text json.RawMessage) {
		if params, err := decode[Params](text); err == nil {
			listener(params)
		}
	}
}

// Notify sends a notification.
func Notify[Params any](p *Peer, method string, params Params) error {
	return request(context.Background(), p, ID{}, method, params)
}

// Call sends a request and waits for its result. The other end's refusal is an [Error].
func Call[Result, Params any](ctx context.Context, p *Peer, method string, params Params) (result Result, err error) {
	reply := make(chan incoming, 1)
	p.mu.Lock()
	p.lastID++
	id := ID{strconv.FormatUint(p.lastID, 10)}
	p.waiting[id] = reply
	p.mu.Unlock()
	defer p.deliver(incoming{ID: id}) // stops the waiting, however it ended

	if err := request(ctx, p, id, method, params); err != nil {
		return result, err
	}
	var response incoming
	select {
	case response = <-reply:
	case <-ctx.Done():
		if p.Abandoned != nil {
			p.Abandoned(id)
		}
		return result, ctx.Err()
	case <-p.connCtx.Done():
		select {
		case response = <-reply: // it came just before the connection ended
		default:
			return result, ErrClosed
		}
	}
	if response.Error != nil {
		return result, response.Error
	}
	if result, err = decode[Result](response.Result); err != nil {
		err = fmt.Errorf("the result of %s is malformed: %w", method, err)
	}
	return result, err
}

func request[Params any](ctx context.Context, p *Peer, id ID, method string, params Params) error {
	line, err := (&message[*Params]{ID: id, Method: method, Params: &params}).encode()
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	// A write cannot be interrupted, and the other end may have stopped reading.
	sent := make(chan error, 1)
	go func() { sent <- p.send(ctx, line) }()
	select {
	case err := <-sent:
		return err
	case <-ctx.Done():
	case <-p.connCtx.Done():
	}
	if id == (ID{}) {
		return ErrClosed
	}
	return nil // it may have arrived, so Call goes on to look for the reply or abandon it
}

func (p *Peer) deliver(response incoming) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if reply := p.waiting[response.ID]; reply != nil {
		delete(p.waiting, response.ID)
		reply <- response
	}
}

func decode[T any](text json.RawMessage) (value T, err error) {
	if len(text) > 0 {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}

func failure(id ID, fault *Error) []byte {
	line, err := (&incoming{ID: cmp.Or(id, nullID()), Error: fault}).encode()
	if err != nil { // only its data can be at fault
		return failure(id, &Error{Code: fault.Code, Message: fault.Message})
	}
	return line
}
