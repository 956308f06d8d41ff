package filter

import (
	"slices"
	"strings"
)

// A project cannot be run or tested without the passwords of its own development
// services, and they open nothing outside this machine.

// ownServices are the first words of the variables of what a project runs itself.
var ownServices = [...]string{
	"DB", "DATABASE", "POSTGRES", "POSTGRESQL", "PG", "MYSQL", "MARIADB", "MSSQL", "SA", "MONGO", "MONGODB", "REDIS", "VALKEY",
	"RABBITMQ", "AMQP", "MINIO", "ELASTIC", "ELASTICSEARCH", "MEILI", "NEO4J", "CLICKHOUSE", "KEYCLOAK",
}

// ownKeys end the names of the keys that an application signs its own data with.
var ownKeys = [...]string{
	"SECRET", "SECRET_KEY", "SECRET_KEY_BASE", "APP_KEY", "APP_KEYS", "APP_SECRET", "JWT_SECRET", "JWT_SECRET_KEY", "JWT_REFRESH_SECRET",
	"SESSION_SECRET", "SESSION_KEY", "COOKIE_SECRET", "CSRF_SECRET", "AUTH_SECRET", "NEXTAUTH_SECRET", "ENCRYPTION_KEY",
}

// plainWords make up the values that people type where any value will do.
var plainWords = [...]string{
	"dev", "development", "test", "testing", "local", "example", "dummy", "fake", "change", "changeme", "me", "this", "secret", "password", "pass",
	"key", "token", "api", "your", "my", "here", "not", "a", "insecure", "super", "supersecret", "admin", "root", "postgres", "guest", "minioadmin",
}

func (s *scanner) isProjectsOwn(name, value string) bool {
	name = strings.ToUpper(name)
	if service := serviceOf(name); slices.Contains(ownServices[:], service) {
		// Hosted ones have API keys.
		if !s.remote[service] && !s.remote["DATABASE"] && !strings.Contains(name, "API") && !strings.Contains(name, "PROD") && !strings.Contains(name, "TOKEN") {
			return true
		}
	}
	for _, framework := range [...]string{"DJANGO_", "FLASK_", "RAILS_", "BETTER_"} {
		name = strings.TrimPrefix(name, framework)
	}
	words := strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return r < 'a' || r > 'z' })
	return slices.Contains(ownKeys[:], name) ||
		len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(plainWords[:], word) })
}

func serviceOf(name string) string {
	if strings.HasPrefix(name, "PG") {
		return "PG"
	}
	service, _, _ := strings.Cut(name, "_")
	return service
}

// remoteServices reads lines such as DB_HOST=db.example.com.
func remoteServices(text string) map[string]bool {
	remote := map[string]bool{}
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		name = strings.ToUpper(strings.TrimSpace(name))
		if !slices.ContainsFunc([]string{"HOST", "HOSTNAME", "SERVER", "URL", "URI", "ENDPOINT"}, func(end string) bool { return strings.HasSuffix(name, end) }) {
			continue
		}
		value, _, _ = strings.Cut(strings.TrimSpace(value), " ")
		if _, rest, isURL := strings.Cut(value, "://"); isURL {
			value, _, _ = strings.Cut(rest, "/")
		}
		if !isLocal(strings.Trim(value[strings.LastIndexByte(value, '@')+1:], `"'`)) {
			remote[serviceOf(name)] = true
		}
	}
	return remote
}

// isLocal takes a host with or without its port. One with no dot is a container's.
func isLocal(host string) bool {
	if strings.HasPrefix(host, "[") {
		return strings.HasPrefix(host, "[::1]")
	}
	host, _, _ = strings.Cut(strings.ToLower(host), ":")
	return !strings.Contains(host, ".") || strings.HasPrefix(host, "127.") && strings.Trim(host, "0123456789.") == "" || host == "0.0.0.0" ||
		host == "host.docker.internal" || strings.HasSuffix(host, ".localhost")
}
