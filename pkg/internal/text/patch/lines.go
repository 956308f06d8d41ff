package patch

import (
	"slices"
	"sort"
)

// edit replaces the old lines from oldStart up to oldEnd with the new ones.
type edit struct{ oldStart, oldEnd, newStart, newEnd int }

// maxDepth bounds how often a line is looked at, so the time is n log n on any
// input. The price is a patch that is not always the shortest.
const maxDepth = 6

// compare appends the edits within a span, in order.
func compare(edits []edit, old, now []string, span edit, depth int) []edit {
	for span.oldStart < span.oldEnd && span.newStart < span.newEnd && old[span.oldStart] == now[span.newStart] {
		span.oldStart, span.newStart = span.oldStart+1, span.newStart+1
	}
	for span.oldStart < span.oldEnd && span.newStart < span.newEnd && old[span.oldEnd-1] == now[span.newEnd-1] {
		span.oldEnd, span.newEnd = span.oldEnd-1, span.newEnd-1
	}
	if span.oldStart == span.oldEnd && span.newStart == span.newEnd {
		return edits
	}
	var kept []pair
	if depth < maxDepth {
		kept = anchors(old, now, span)
	}
	if len(kept) == 0 {
		return append(edits, span)
	}
	for _, anchor := range kept {
		edits = compare(edits, old, now, edit{span.oldStart, anchor.old, span.newStart, anchor.now}, depth+1)
		span.oldStart, span.newStart = anchor.old+1, anchor.now+1
	}
	return compare(edits, old, now, span, depth+1)
}

// pair is one line's index on each side.
type pair struct{ old, now int }

// anchors is the longest series of lines that stand once on each side, in the same order.
func anchors(old, now []string, span edit) []pair {
	type sighting struct{ inOld, inNew, newIndex int }
	seen := make(map[string]sighting, span.oldEnd-span.oldStart)
	for _, line := range old[span.oldStart:span.oldEnd] {
		seen[line] = sighting{inOld: seen[line].inOld + 1}
	}
	for i := span.newStart; i < span.newEnd; i++ {
		if s, found := seen[now[i]]; found {
			seen[now[i]] = sighting{s.inOld, s.inNew + 1, i}
		}
	}
	// ends[n] is the pair that ends the best series of n+1, and previous leads back from it.
	var pairs []pair
	var ends, previous []int
	for i := span.oldStart; i < span.oldEnd; i++ {
		s := seen[old[i]]
		if s.inOld != 1 || s.inNew != 1 {
			continue
		}
		n, before := sort.Search(len(ends), func(n int) bool { return pairs[ends[n]].now > s.newIndex }), -1
		if n > 0 {
			before = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, 0)
		}
		ends[n], pairs, previous = len(pairs), append(pairs, pair{i, s.newIndex}), append(previous, before)
	}
	if len(ends) == 0 {
		return nil
	}
	var series []pair
	for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
		series = append(series, pairs[i])
	}
	slices.Reverse(series)
	return series
}
