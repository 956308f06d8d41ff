package drafts

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/text/notice"
)

// List prints each draft of the workspace.
func List(r Request) (int, error) {
	store, err := r.openStore()
	if err != nil {
		return 0, err
	}
	names, err := store.Names()
	if err != nil {
		return 0, err
	}
	type row struct {
		Name    string `json:"name"`
		Changes int    `json:"changes"`
		Bytes   int64  `json:"bytes"`
	}
	rows := []row{}
	var text strings.Builder
	for _, name := range names {
		var changes []draft.Change
		d, err := store.Look(name)
		if err == nil {
			changes, err = d.Changes()
		}
		if err != nil {
			notice.Warn(os.Stderr, "cannot read the draft "+name+": "+err.Error())
		}
		this := row{Name: name, Changes: len(counted(changes))}
		for _, c := range changes {
			if c.New.IsFile() {
				this.Bytes += c.New.Size
			}
		}
		rows = append(rows, this)
		fmt.Fprintf(&text, "%-20s %14s %9.1f MiB\n", notice.Plain(name), count(this.Changes, "change"), float64(this.Bytes)/(1<<20))
	}
	// The warning at the time may have gone unseen.
	if rescued := store.Rescued(); rescued != nil {
		notice.Hint(os.Stderr, "a repair set edits of yours aside; take what you need from these, and remove them: "+notice.Few(rescued))
	}
	if r.JSON {
		return 0, printJSON(rows)
	}
	_, err = fmt.Print(text.String())
	return 0, err
}

// Review lists a draft's changes, and on a terminal asks what to do with them.
// A draft with none is dropped.
func Review(r Request) (int, error) {
	_, d, err := r.open((*draft.Store).Take)
	if err != nil {
		return 0, err
	}
	s, err := r.summarise(d)
	if err == nil && len(s.Changes)+s.Ignored == 0 {
		defer d.Close()
		notice.Line(os.Stderr, "note", "the command changed nothing")
		return 0, d.Drop()
	}
	if d.Close(); err == nil {
		err = s.countLines(d)
	}
	if err != nil {
		return 0, err
	}
	_ = s.printStat(os.Stderr) // there is nowhere left to report to
	tellConflicts(s.Conflicts)
	for input := bufio.NewScanner(os.Stdin); term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())); {
		fmt.Fprint(os.Stderr, "Apply, show the diff, keep or drop? [a/s/k/d] ")
		if !input.Scan() {
			fmt.Fprintln(os.Stderr)
			break
		}
		switch strings.ToLower(strings.TrimSpace(input.Text())) {
		case "a", "apply":
			code, err := Apply(r)
			if code != 0 || err != nil {
				hintKept(d.Name)
			}
			return code, err
		case "s", "show", "diff":
			if _, err := Diff(r); err != nil {
				notice.Fail(os.Stderr, err)
			}
		case "d", "drop":
			return Drop(r)
		case "k", "keep":
			hintKept(d.Name)
			return 0, nil
		}
	}
	hintKept(d.Name)
	_, err = fmt.Println(d.Name)
	return 0, err
}

func hintKept(name string) {
	notice.Hint(os.Stderr, "the draft "+name+" is kept: zuno draft diff|apply|drop "+name)
}
