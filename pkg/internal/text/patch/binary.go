package patch

import (
	"bufio"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // Git's names for content
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
)

// objectName is what Git calls the content. It takes a binary patch only with both names in full.
func (p *Printer) objectName(f File) (string, error) {
	hash := sha1.New() //nolint:gosec // as above
	if p.SHA256 {
		hash = sha256.New()
	}
	if f.Mode == 0 {
		return hex.EncodeToString(make([]byte, hash.Size())), nil
	}
	_, _ = fmt.Fprintf(hash, "blob %d\x00", f.Size) // a hash takes every write
	_, err := io.CopyN(hash, f.reader(), f.Size)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func (p *Printer) binary(old, now File) error {
	if p.Terminal {
		p.line("", "Binary files differ")
		return nil
	}
	from, oldErr := p.objectName(old)
	to, err := p.objectName(now)
	if err = errors.Join(oldErr, err); err != nil {
		return err
	}
	p.line("", fmt.Sprintf("index %s..%s\nGIT binary patch\nliteral %d", from, to, now.Size))
	lines := bufio.NewWriterSize(base85{p.Out}, 64*bytesPerLine)
	if p.deflater == nil {
		p.deflater = zlib.NewWriter(lines)
	}
	p.deflater.Reset(lines)
	_, err = io.Copy(p.deflater, now.reader())
	err = errors.Join(err, p.deflater.Close(), lines.Flush())
	p.line("", "")
	return err
}

const bytesPerLine = 52

// base85 writes Git's lines: a letter for the count of bytes, and five digits for each four.
type base85 struct{ out *bufio.Writer }

func (b base85) Write(data []byte) (int, error) {
	const digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
	for rest := data; len(rest) > 0; {
		var padded [bytesPerLine]byte
		count := copy(padded[:], rest)
		line := append(b.out.AvailableBuffer(), digits[9+count])
		for i := 0; i < count; i += 4 {
			n := binary.BigEndian.Uint32(padded[i:])
			line = append(line, digits[n/(85*85*85*85)], digits[n/(85*85*85)%85], digits[n/(85*85)%85], digits[n/85%85], digits[n%85])
		}
		if _, err := b.out.Write(append(line, '\n')); err != nil {
			return 0, err
		}
		rest = rest[count:]
	}
	return len(data), nil
}
