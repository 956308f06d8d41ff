package gateway

import (
	"fmt"
	"maps"
	"strings"
)

// The usage that every reply reports.
const (
	inputTokens  = 11
	outputTokens = 7
)

// stream is a reply's events, with the places where a fault may strike.
type stream struct {
	events         []object
	middle, ending int
}

func halves(text string) (first, second string) {
	runes := []rune(text)
	return string(runes[:len(runes)/2]), string(runes[len(runes)/2:])
}

func with(base, changes object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	return merged
}

func responsesStream(reply Reply, number int) *stream {
	s, none, output := &stream{}, []object{}, []object{}
	add := func(kind string, fields object) {
		s.events = append(s.events, with(fields, object{"type": "response." + kind, "sequence_number": len(s.events)}))
	}
	// item wraps the events of one output item, which inside adds.
	item := func(prefix string, done, unfinished object, inside func(at object)) {
		id := fmt.Sprintf("%s_%d_%d", prefix, number, len(output))
		done = with(done, object{"id": id})
		add("output_item.added", object{"output_index": len(output), "item": with(done, unfinished)})
		inside(object{"output_index": len(output), "item_id": id})
		add("output_item.done", object{"output_index": len(output), "item": done})
		output = append(output, done)
	}
	response := object{
		"id": fmt.Sprint("resp_", number), "object": "response", "created_at": 1, "model": "scripted", "status": "in_progress",
		"access_programs": nil, "error": nil, "incomplete_details": nil, "instructions": nil, "metadata": object{}, "output": none,
		"parallel_tool_calls": true, "temperature": 1, "tool_choice": "auto", "tools": none, "top_p": 1,
	}
	add("created", object{"response": response})
	if reply.Reasoning != "" {
		item("rs", object{"type": "reasoning", "summary": none, "encrypted_content": reply.Reasoning},
			object{"encrypted_content": "partial"}, func(object) {})
	}
	if reply.Text != "" {
		part := object{"type": "output_text", "text": reply.Text, "annotations": none}
		item("msg", object{"type": "message", "role": "assistant", "status": "completed", "content": []object{part}},
			object{"status": "in_progress", "content": none}, func(at object) {
				at = with(at, object{"content_index": 0, "logprobs": none})
				for word := range strings.SplitAfterSeq(reply.Text, " ") {
					add("output_text.delta", with(at, object{"delta": word}))
				}
				add("output_text.done", with(at, object{"text": reply.Text}))
			})
	}
	for _, call := range reply.Calls {
		item("fc", object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments, "status": "completed"},
			object{"status": "in_progress", "arguments": ""}, func(at object) {
				first, second := halves(call.Arguments)
				add("function_call_arguments.delta", with(at, object{"delta": first}))
				s.middle = len(s.events)
				add("function_call_arguments.delta", with(at, object{"delta": second}))
			})
	}
	s.ending = len(s.events)
	response = with(response, object{"status": "completed", "output": output, "usage": object{
		"input_tokens": inputTokens, "output_tokens": outputTokens, "total_tokens": inputTokens + outputTokens,
		"input_tokens_details":  object{"cached_tokens": 0, "cache_write_tokens": 0},
		"output_tokens_details": object{"reasoning_tokens": 0},
	}})
	if reply.Truncated {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	add(fmt.Sprint(response["status"]), object{"response": response})
	return s
}

func chatStream(reply Reply) *stream {
	s := &stream{}
	chunk := object{"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
	add := func(delta object, finish any) {
		s.events = append(s.events, with(chunk, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}}))
	}
	add(object{"role": "assistant"}, nil)
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		add(object{"content": word}, nil)
	}
	finish := "stop"
	for i, call := range reply.Calls {
		first, second := halves(call.Arguments)
		add(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": first}}}}, nil)
		s.middle, finish = len(s.events), "tool_calls"
		add(object{"tool_calls": []object{{"index": i, "function": object{"arguments": second}}}}, nil)
	}
	if reply.Truncated {
		finish = "length"
	}
	add(object{}, finish)
	s.events = append(s.events, with(chunk, object{"choices": []object{}, "usage": object{
		"prompt_tokens": inputTokens, "completion_tokens": outputTokens, "total_tokens": inputTokens + outputTokens,
	}}))
	s.ending = len(s.events) // [DONE] follows
	return s
}
