package view

import (
	"slices"
	"sync"

	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/policy"
)

// Cache keeps a view for each policy until anything that it was read from changes.
// The zero value is ready for concurrent use.
type Cache struct {
	mu    sync.Mutex
	views []watchedView
}

type watchedView struct {
	View
	watch *lookup.Watch
}

// Clear forgets the views, for when their policies will not be asked for again.
func (c *Cache) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.views = nil
}

// Look gives the same answers as a fresh [Look]. p's Workspace must be absolute.
func (c *Cache) Look(p policy.Policy) (View, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.views, func(v watchedView) bool { return plan.SamePolicy(v.policy, p) }); i >= 0 {
		if c.views[i].watch.Check() != lookup.Altered {
			return c.views[i].View, nil
		}
		c.views = slices.Delete(c.views, i, i+1)
	}
	fresh, err := Look(p)
	if err == nil {
		c.views = append(c.views, watchedView{fresh, fresh.layout.Watch()})
	}
	return fresh, err
}
