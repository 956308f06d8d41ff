package home

import (
	"os"
	"path/filepath"
	"strings"
)

// seedUV links the wheels in uv.lock. uv keeps each unpacked in an archive, and takes
// no link for a directory of that.
func (s *seeder) seedUV(project string) {
	uv, lockFile := s.place(uvStore), filepath.Join(project, "uv.lock")
	if !s.present[uvStore] || !exists(lockFile) {
		return
	}
	s.once(uv, project, []string{lockFile, uv.host}, func() {
		var indexes []place
		for _, pattern := range [...]string{"wheels-v*/pypi", "wheels-v*/index/*"} {
			s.match(uv, pattern, func(index place) { indexes = append(indexes, index) })
		}
		for entry := range strings.SplitSeq(s.read(lockFile), "[[package]]") {
			name, version := strings.Trim(assigned(entry, "name"), `"`), strings.Trim(assigned(entry, "version"), `"`)
			if name == "" || strings.ContainsAny(name, "/.*") || strings.ContainsAny(version, "/*") {
				continue
			}
			for _, index := range indexes {
				s.match(index, name+"/"+version+"-*.http", func(record place) { s.linkWheel(uv, record) })
			}
		}
	})
}

// linkWheel links the record last, so that uv never takes a part of a wheel for all of it.
func (s *seeder) linkWheel(uv, record place) {
	target, err := os.Readlink(strings.TrimSuffix(record.host, ".http"))
	if _, had := s.root.Lstat(record.own); err != nil || had == nil {
		return
	}
	if s.mirror(uv.join(filepath.Base(filepath.Dir(target)), filepath.Base(target)), s.link); s.mirrored < maxMirrored {
		s.link(record)
	}
}
