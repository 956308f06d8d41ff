package shellparse

// Walk calls visit for every command in the list, simple or compound. If visit
// returns true, it goes on to the command's substitutions and then its bodies.
func Walk(list List, visit func(*Command) bool) {
	for _, pipeline := range list {
		for _, command := range pipeline.Commands {
			if !visit(command) {
				continue
			}
			command.substitutions(func(part *Part) { Walk(part.Body, visit) })
			for _, body := range command.Bodies {
				Walk(body, visit)
			}
		}
	}
}

// substitutions calls visit for each outermost command or process substitution
// in the command's assignments, words and redirections, in that order.
func (c *Command) substitutions(visit func(*Part)) {
	for _, assign := range c.Assigns {
		assign.Index.substitutions(visit)
		assign.Value.substitutions(visit)
	}
	for _, word := range c.Words {
		word.substitutions(visit)
	}
	for _, redirect := range c.Redirects {
		redirect.Target.substitutions(visit)
	}
}

// substitutions calls visit for each outermost command or process substitution
// in the word, also those inside parameters, arithmetic and arrays.
func (w Word) substitutions(visit func(*Part)) {
	for i := range w {
		part := &w[i]
		if part.Kind == CommandSubst || part.Kind == ProcessSubst {
			visit(part)
		}
		part.Index.substitutions(visit)
		for _, inner := range part.Words {
			inner.substitutions(visit)
		}
	}
}
