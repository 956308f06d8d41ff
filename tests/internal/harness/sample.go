package harness

import (
	"hash/crc32"
	"testing"
)

// With -short, which `make test` gives, every test still runs as an ordinary user by the default
// path, but only one in sampleEvery of the other combinations does. The rest are never started, so
// they are no skips. The choice goes by the test's name, and is the same in every run.
const sampleEvery = 6

// Sample returns the rows that t should run: all of them, or with -short a few that are evenly
// spread. It is for a table that another test runs whole.
func Sample[Row any](t testing.TB, rows []Row) []Row {
	if !testing.Short() || len(rows) == 0 {
		return rows
	}
	var sample []Row
	for i := turn(t) % len(rows); i < len(rows); i += sampleEvery {
		sample = append(sample, rows[i])
	}
	return sample
}

func turn(t testing.TB) int { return int(crc32.ChecksumIEEE([]byte(t.Name())) % sampleEvery) }
