package home

import (
	"path/filepath"
	"strings"
)

const mavenRepositoryOption = "-Dmaven.repo.local="

// mavenRepository is the one that the user's options name, or "".
func (h Host) mavenRepository() (chosen string) {
	for option := range strings.FieldsSeq(h.Getenv("MAVEN_OPTS")) {
		if dir, ok := strings.CutPrefix(option, mavenRepositoryOption); ok {
			chosen = dir
		}
	}
	return chosen
}

func (u *Use) mavenEnvironment(dir string) []string {
	// The mvn script splits its options at white space, and honours no quotes.
	if strings.ContainsAny(dir, " \t\n") {
		return nil
	}
	return []string{"MAVEN_OPTS=" + strings.TrimSpace(u.Getenv("MAVEN_OPTS")+" "+mavenRepositoryOption+dir)}
}

// seedMaven mirrors the whole repository: there is no lock file, and before 3.9
// Maven cannot read from a second one.
func (s *seeder) seedMaven(project string) {
	pom := filepath.Join(project, "pom.xml")
	if !exists(pom) || (project != s.Workspace && exists(s.Workspace, "pom.xml")) {
		return
	}
	maven := s.place(mavenStore)
	s.once(maven, project, []string{pom, maven.host}, func() {
		s.mirror(maven, func(file place) {
			switch dir, name := filepath.Split(file.host); {
			case strings.HasSuffix(name, ".lastUpdated"): // the note of a failed download
			case name == "_remote.repositories", name == "resolver-status.properties", strings.HasPrefix(name, "maven-metadata"),
				strings.HasSuffix(filepath.Clean(dir), "-SNAPSHOT"), exists(dir, "..", "maven-metadata-local.xml"):
				s.copy(file) // Maven rewrites these, and all that `mvn install` made
			default:
				s.link(file)
			}
		})
	})
}
