package diff

import "slices"

// blame reports each regression once, in the function where it is written.
//
// A new bounds check in a helper that is inlined into twenty callers makes all
// twenty-one functions worse. The report has one regression, in the helper, and a note
// under it for each caller. If the helper itself is not worse, because the caller
// passes other arguments or the helper is not compared, the caller keeps the regression.
func (c *comparison) blame(regressions []siteDiff) {
	// A function is a cause if one of its worse sites is in its own code.
	causes := map[cause]bool{}
	for _, d := range regressions {
		if slices.ContainsFunc(d.worse, func(s site) bool { return len(d.calleesOf(s)) == 0 }) {
			causes[d.asCause()] = true
		}
	}
	// It is also one if nothing that it calls can take the blame, as when it now calls strings.ToLower.
	for _, d := range regressions {
		if len(d.unexplained(causes)) == len(d.worse) {
			causes[d.asCause()] = true
		}
	}
	for _, d := range regressions {
		if own := d.unexplained(causes); len(own) > 0 {
			c.causes[d.asCause()] = c.reportRegression(d, own)
		}
	}
	for _, d := range regressions {
		for _, s := range d.worse {
			if change := c.causes[d.causeOf(s, causes)]; change != nil {
				c.addNote(change, s.pos, "this also affects "+d.edit.now.title())
				// A regression in a cold helper must still fail if it reaches a hot caller.
				change.share = max(change.share, c.share(d.edit.pair, d.kind))
			}
		}
	}
}

func (d siteDiff) asCause() cause { return cause{d.edit.now.key, d.kind} }

// calleesOf returns the symbols of the functions on the way to a site, outermost first:
// those that were inlined there and, for garbage, those that are called.
func (d siteDiff) calleesOf(s site) (symbols []string) {
	if s.garbage == nil {
		return s.through
	}
	for _, frame := range framesTo(s.garbage) {
		symbols = append(symbols, frame.Symbol)
	}
	return symbols
}

// causeOf returns the innermost callee on the way to a site that is one of causes, or the zero cause.
func (d siteDiff) causeOf(s site, causes map[cause]bool) cause {
	for _, symbol := range slices.Backward(d.calleesOf(s)) {
		// A recursive function cannot pass the blame to itself.
		if callee := (cause{d.edit.now.calleeKey(symbol), d.kind}); causes[callee] && callee != d.asCause() {
			return callee
		}
	}
	return cause{}
}

// unexplained returns the worse sites for which no callee takes the blame.
func (d siteDiff) unexplained(causes map[cause]bool) []site {
	return filter(d.worse, func(s site) bool { return d.causeOf(s, causes) == cause{} })
}
