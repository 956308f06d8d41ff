// Package draft keeps copy-on-write forks of a workspace: it stores them, lists
// their changes, and applies and undoes those. It is for Linux.
//
// A draft is the upper layer of an overlay whose lower layer is the workspace.
// Commands wrote it, so it is hostile input. A workspace's drafts are kept under
// the state directory, which no sandbox can see:
//
//	drafts/DIGEST/workspace        the format's version, and the workspace's path
//	drafts/DIGEST/NAME.draft/      upper/, work/, lock, guarded, and bases: what the host had when each change was made
//	drafts/DIGEST/applying/        an apply that has not finished: its journal and stage
//	drafts/DIGEST/applied/         the last apply, with what it replaced
//	drafts/DIGEST/undoing/         the same, while it is being undone
package draft
