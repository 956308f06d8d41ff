// Package jsonc reads and edits JSON as people write it in config files: with
// comments, trailing commas, a UTF-8 byte order mark and any line ending.
//
// Every value knows its position. An error never quotes the text, which may be
// a file that its reader must not see.
package jsonc

import "strconv"

// The limits of [Parse].
const (
	MaxSize  = 1 << 20 // bytes
	MaxDepth = 32      // nested objects and arrays
)

// Kind is the type of a value.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// String names k as a message would, with its article.
func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "a string", "a list", "an object"}[k]
}

// Position is a place in the text. Lines and columns count from 1, columns in
// characters.
type Position struct{ Line, Column int32 }

func (p Position) String() string {
	return strconv.Itoa(int(p.Line)) + ":" + strconv.Itoa(int(p.Column))
}

// Value is a node of the tree.
type Value struct {
	// Text is a string's content, or how any other scalar is spelled.
	Text string
	// Children are an array's items or an object's members, in order.
	Children []*Value
	// Key names a member of an object.
	Key       string
	At, KeyAt Position

	start, end    int32 // offsets
	keyStart      int32
	Kind          Kind
	trailingComma bool
}

// Error says why a text was refused.
type Error struct {
	At      Position
	Problem string
	Remedy  string
}

func (e *Error) Error() string { return e.At.String() + ": " + e.Problem }
