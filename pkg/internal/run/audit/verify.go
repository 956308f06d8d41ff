package audit

import (
	"errors"
	"fmt"
	"slices"
)

// Damage is a way in which a log can differ from what was written.
type Damage uint8

// The kinds of damage.
const (
	Edited Damage = iota
	Removed
	Reordered
	CutShort
	KeyLost
)

// Fault is the first damage in a log.
type Fault struct {
	Damage Damage
	// Record is the number of the first record that is not as it was written.
	Record uint64
	// Place is the file and line where that record belongs, if the log goes that far.
	Place string
}

func (f *Fault) String() string {
	switch f.Damage {
	case Edited:
		return fmt.Sprintf("record %d was edited, or signed with another key (%s)", f.Record, f.Place)
	case Removed:
		return fmt.Sprintf("record %d was removed (before %s)", f.Record, f.Place)
	case Reordered:
		return fmt.Sprintf("record %d was reordered: another is in its place (%s)", f.Record, f.Place)
	case CutShort:
		return fmt.Sprintf("the log was cut short: record %d and all after it are gone", f.Record)
	default:
		return keyName + " is missing or damaged, so no record can be checked"
	}
}

// Report is what [Log.Verify] found.
type Report struct {
	// Records is how many records are sound, up to any fault.
	Records uint64
	// Expired is how many earlier ones rotation has removed.
	Expired uint64
	// Fault is nil if the log is whole.
	Fault *Fault
}

// Verify checks the whole chain, in constant memory. An error means that the log
// could not be read.
func (l *Log) Verify() (Report, error) {
	s, err := l.snapshot()
	defer s.close()
	if err != nil {
		return Report{}, l.failure(err)
	}
	if s.keyFault != nil {
		return l.verifyWithoutKey(s)
	}
	v := verifier{signer: newSigner(s.head.key), head: s.head, next: s.head.oldest}
	if err := s.each(v.visit); err != nil {
		return Report{}, l.failure(err)
	}
	if v.fault == nil && v.next <= s.head.seq {
		v.fault = &Fault{Damage: CutShort, Record: v.next}
	}
	return Report{Records: v.next - s.head.oldest, Expired: s.head.oldest - 1, Fault: v.fault}, nil
}

// verifyWithoutKey passes only a log that was never begun.
func (l *Log) verifyWithoutKey(s snapshot) (Report, error) {
	if !errors.Is(s.keyFault, errNoKey) && !errors.Is(s.keyFault, errDamagedKey) {
		return Report{}, l.failure(s.keyFault)
	}
	if errors.Is(s.keyFault, errDamagedKey) || slices.ContainsFunc(s.segments, func(s segment) bool { return s.size > 0 }) {
		return Report{Fault: &Fault{Damage: KeyLost}}, nil
	}
	return Report{}, nil
}

type verifier struct {
	signer *signer
	head   head
	next   uint64 // the record that is due
	last   digest // of the one before it
	fault  *Fault
}

func (v *verifier) visit(line Line) (more bool) {
	l, signed := v.signer.check(line.Text)
	if v.fault != nil {
		// Only the rest of the log tells a removed record from a moved one.
		if signed && l.seq == v.next {
			v.fault.Damage = Reordered
		}
		return v.fault.Damage == Removed
	}
	var damage Damage
	switch {
	case !signed:
		damage = Edited
	case l.seq > v.next:
		damage = Removed
	case l.seq < v.next:
		damage = Reordered
	case l.seq > v.head.oldest && l.prev != v.last, l.seq == v.head.seq && l.mac != v.head.mac:
		damage = Edited // a record from another copy of this log
	default:
		v.next, v.last = v.next+1, l.mac
		return true
	}
	v.fault = &Fault{Damage: damage, Record: v.next, Place: fmt.Sprintf("%s:%d", line.File, line.Number)}
	return damage == Removed
}
