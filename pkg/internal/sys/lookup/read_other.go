//go:build !linux

package lookup

func readStart(path string) (text []byte, whole bool) { return readThroughFile(path) }
