package layout

import (
	"iter"
	"os"
	"runtime"
	"strings"

	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
)

const onMac = runtime.GOOS == "darwin"

// node is a path in the tree of claims.
type node struct {
	path     string
	children map[string]*node
	// claims holds the first of each kind that was made here.
	claims []Mount
	screen *screen
	// isLink marks one of [Layout.Links].
	isLink bool
	// access holds here and below, down to the next node.
	access access
}

// names yields each name in an absolute path, and the path up to it.
func names(path string) iter.Seq2[string, string] {
	return func(yield func(name, upTo string) bool) {
		start := 0
		for end := range len(path) + 1 {
			if end < len(path) && !os.IsPathSeparator(path[end]) {
				continue
			}
			if end > start && !yield(paths.Fold(path[start:end]), path[:end]) {
				return
			}
			start = end + 1
		}
	}
}

// insert returns the node of path, which it makes if need be.
func (n *node) insert(path string) *node {
	for name, upTo := range names(path) {
		child := n.children[name]
		if child == nil {
			if n.children == nil {
				n.children = map[string]*node{}
			}
			child = &node{path: upTo}
			n.children[name] = child
		}
		n = child
	}
	return n
}

// along yields the nodes from the top down to path, as far as there are any.
func (n *node) along(path string) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		at := n
		if !yield(at) {
			return
		}
		for name := range names(path) {
			if at = at.child(name); at == nil || !yield(at) {
				return
			}
		}
	}
}

func (n *node) child(name string) *node {
	if child := n.children[name]; child != nil || !onMac {
		return child
	}
	// What does not exist has no spelling of its own yet, so any case would make it.
	for other, child := range n.children {
		if strings.EqualFold(name, other) && len(child.claims) > 0 && !child.claims[0].IsPresent() {
			return child
		}
	}
	return nil
}

// nearest is the node of path, or else of its nearest ancestor.
func (n *node) nearest(path string) (last *node) {
	for at := range n.along(path) {
		last = at
	}
	return last
}

func (n *node) claimOf(kind mount.Kind) *Mount {
	for i := range n.claims {
		if n.claims[i].Kind == kind {
			return &n.claims[i]
		}
	}
	return nil
}

// claimOver is the deepest claim of a kind on path or above it, or nil.
func (n *node) claimOver(kind mount.Kind, path string) (deepest *Mount) {
	for at := range n.along(path) {
		if claim := at.claimOf(kind); claim != nil {
			deepest = claim
		}
	}
	return deepest
}

// isConfigured reports whether the policy itself makes a claim of a kind on path or above it.
func (n *node) isConfigured(kind mount.Kind, path string) bool {
	for at := range n.along(path) {
		if claim := at.claimOf(kind); claim != nil && claim.Configured {
			return true
		}
	}
	return false
}
