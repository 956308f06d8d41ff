// Package ordinary tests that everyday commands get through the gates, on each surface.
package ordinary
