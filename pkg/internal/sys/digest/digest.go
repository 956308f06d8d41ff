// Package digest turns a text, such as a path, into a number to name a file or a lock by.
package digest

import "hash/fnv"

// Of must never change, since stored caches and drafts are named by it. It does not resist collisions.
func Of(text string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text)) // a hash takes every write
	return hash.Sum64()
}
