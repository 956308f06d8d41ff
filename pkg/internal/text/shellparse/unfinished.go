package shellparse

// Unfinished reports whether a shell would wait for another line after these, as it does
// in a quote, a compound command or a here-document, and after a pipe or a backslash.
// No line can finish them unless it holds awaited, which saves parsing a long here-document at each line.
func Unfinished(lines string) (unfinished bool, awaited string) {
	text := lines + "\n"
	p := parser{src: text, origin: -1, sharedState: &sharedState{rereadsLeft: rereadsPerByte*len(text) + freeRereads}}
	p.script()
	switch {
	case p.err != nil && !p.err.atEnd:
		return false, ""
	case p.openDelimiter != nil:
		return true, *p.openDelimiter
	}
	return p.err != nil || p.continued, ""
}
