package home

import (
	"path/filepath"
	"strings"
)

const mavenRepositoryOption = "-Dmaven.repo.local="

func (u Use) maven() place {
	var chosen string
	for option := range strings.FieldsSeq(u.Getenv("MAVEN_OPTS")) {
		if dir, ok := strings.CutPrefix(option, mavenRepositoryOption); ok {
			chosen = dir
		}
	}
	return u.place("maven", chosen, ".m2/repository")
}

func (u Use) mavenEnvironment() []string {
	maven := u.maven()
	// The mvn script splits its options at white space, and honours no quotes.
	if !u.moves(maven) || strings.ContainsAny(u.Dir, " \t\n") || (u.Throwaway && exists(maven.host)) {
		return nil
	}
	return []string{"MAVEN_OPTS=" + strings.TrimSpace(u.Getenv("MAVEN_OPTS")+" "+mavenRepositoryOption+u.path(maven))}
}

// seedMaven mirrors the whole repository: there is no lock file, and before 3.9
// Maven cannot read from a second one.
func (s *seeder) seedMaven(project string) {
	pom := filepath.Join(project, "pom.xml")
	if !exists(pom) || (project != s.Workspace && exists(s.Workspace, "pom.xml")) {
		return
	}
	maven := s.maven()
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
