package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"time"

	"zuno/pkg/internal/text/redact"
)

const redactedSize = 16 << 20

func measureRedaction(*bench) error {
	printHeading("Redaction", "16 MiB of generated text in writes of 32 KiB, with 20 scrubbed values; the median of five passes.")
	var values []string
	for i := range 20 {
		values = append(values, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, "value", i))))
	}
	redactor := redact.New(values)
	repeat := func(unit string) []byte { return bytes.Repeat([]byte(unit), redactedSize/len(unit)) }
	var rows [][]string
	for _, input := range []struct {
		label string
		text  []byte
	}{
		{"build log", buildLog()},
		{"hostile: token prefixes", repeat(" sk-")},
		{"hostile: URLs", repeat("://a:")},
		{"hostile: open key blocks", repeat("-----BEGIN PRIVATE" + " KEY----- a b c d e f g h i j k l m n o p")},
	} {
		times := make([]time.Duration, 5)
		for i := range times {
			start, w := time.Now(), redactor.Writer(io.Discard)
			for chunk := range slices.Chunk(input.text, 32<<10) {
				_, _ = w.Write(chunk) // Close repeats any error
			}
			if err := w.Close(); err != nil {
				return err
			}
			times[i] = time.Since(start)
		}
		rows = append(rows, []string{input.label, fmt.Sprintf("%.0f MB/s", float64(len(input.text))/1e6/percentile(times, 50).Seconds())})
	}
	printTable([]string{"Input", "Speed"}, rows)
	return nil
}

func buildLog() (text []byte) {
	for i := 0; len(text) < redactedSize; i++ {
		text = fmt.Appendf(text, `gcc -O2 -Wall -Iinclude -DNDEBUG -c src/net/session_%[1]d.c -o build/net/session_%[1]d.o
src/net/session_%[1]d.c:41:7: warning: unused variable 'token' [-Wunused-variable]
   Compiling serde_json v1.0.%[1]d
npm http fetch GET 200 https://registry.example.invalid/left-pad/-/left-pad-1.3.%[1]d.tgz 31ms (cache miss)
--- PASS: TestHeaderKeysAreCanonical/case_%[1]d (0.00s)
#7 writing image sha256:%[2]x done
`, i, sha256.Sum256(fmt.Append(nil, i)))
	}
	return text
}
