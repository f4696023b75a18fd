package facts

// This file lists the fields of the binary form.

func (c *codec) pkg(p *Package) {
	c.int(&p.Schema)
	for _, s := range []*string{&p.Path, &p.Go, &p.GOOS, &p.GOARCH, &p.LinkPath, &p.Dir, &p.Unjudged} {
		c.string(s)
	}
	c.int((*int)(&p.Depth))
	c.flags(&p.Profiled)
	list(c, &p.Features, (*codec).string)
	list(c, &p.Gaps, (*codec).gap)
	pointers(c, &p.Funcs, (*codec).holder)
	pointers(c, &p.Generated, (*codec).holder)
	pointers(c, &p.Decls, (*codec).decl)
	list(c, &p.Directives, (*codec).directive)
	list(c, &p.Assembly, func(c *codec, a *Assembly) {
		c.string(&a.Symbol)
		list(c, &a.Refs, (*codec).string)
	})
}

func (c *codec) holder(f *Func) {
	c.code(f)
	pointers(c, &f.Closures, (*codec).code)
}

func (c *codec) code(f *Func) {
	for _, s := range []*string{&f.Name, &f.Symbol, &f.Origin, &f.Reason} {
		c.string(s)
	}
	for _, n := range []*int{&f.Cost, &f.Budget, &f.Size, &f.Frame, &f.Decl} {
		c.int(n)
	}
	c.pos(&f.Pos)
	c.flags(&f.Inlinable, &f.Big, &f.NoReturn, &f.Recovers)
	list(c, &f.Inlined, (*codec).inline)
	list(c, &f.Elided, func(c *codec, e *Elided) { c.textAt(&e.Func, &e.Pos) })
	list(c, &f.Calls, (*codec).call)
	list(c, &f.Upkeep, (*codec).call)
	list(c, &f.Bounds, (*codec).site)
	list(c, &f.Escapes, (*codec).escape)
	list(c, &f.Leaks, (*codec).leak)
	list(c, &f.Gaps, (*codec).gap)
	list(c, &f.Messages, func(c *codec, m *Message) { c.textAt(&m.Text, &m.Pos) })
	list(c, &f.Refs, func(c *codec, r *Ref) { c.textAt(&r.Func, &r.Pos) })
	list(c, &f.Steps, func(c *codec, s *Step) {
		c.int((*int)(&s.Kind))
		c.int(&s.Target)
		c.flags(&s.Endless, &s.Foreign)
	})
}

func (c *codec) pos(p *Pos) {
	c.string(&p.File)
	c.int(&p.Line)
	c.int(&p.Column)
}

func (c *codec) textAt(text *string, pos *Pos) {
	c.string(text)
	c.pos(pos)
}

func (c *codec) gap(g *Gap) {
	c.string((*string)(&g.Kind))
	c.string(&g.Text)
}

func (c *codec) inline(n *Inline) {
	c.textAt(&n.Func, &n.Pos)
	c.int(&n.Parent)
	c.flags(&n.Own)
	list(c, &n.Ranges, func(c *codec, r *[2]int) {
		c.int(&r[0])
		c.int(&r[1])
	})
}

func (c *codec) site(s *Site) {
	c.pos(&s.Pos)
	c.int(&s.PC)
	c.flags(&s.Loop)
	c.string(&s.ParamOf)
	list(c, &s.Stack, func(c *codec, f *Frame) {
		c.textAt(&f.Func, &f.Pos)
		c.flags(&f.Own)
	})
}

func (c *codec) call(call *Call) {
	c.string(&call.Callee)
	c.string((*string)(&call.Kind))
	c.site(&call.Site)
	c.int(&call.Step)
}

func (c *codec) flowStep(s *FlowStep) { c.textAt(&s.Text, &s.Pos) }

func (c *codec) escape(e *Escape) {
	c.string(&e.What)
	c.site(&e.Site)
	c.flags(&e.Moved, &e.Allocated, &e.Shared)
	list(c, &e.Flow, (*codec).flowStep)
}

func (c *codec) leak(l *Leak) {
	c.textAt(&l.Param, &l.Pos)
	c.flags(&l.Content)
	list(c, &l.Flow, (*codec).flowStep)
}

func (c *codec) span(s *Span) {
	list(c, (*[]Lines)(s), func(c *codec, r *Lines) {
		c.string(&r.File)
		c.int(&r.From)
		c.int(&r.To)
	})
}

func (c *codec) decl(d *Decl) {
	c.textAt(&d.Name, &d.Pos)
	c.string(&d.Alias)
	c.span(&d.Span)
	c.span(&d.Loops)
	c.span(&d.Endless)
	c.span(&d.Repeated)
	c.flags(&d.Generic, &d.Bodyless, &d.Literal, &d.Test)
	list(c, &d.Params, func(c *codec, p *Param) { c.textAt(&p.Name, &p.Pos) })
	list(c, &d.Defers, func(c *codec, s *Defer) {
		c.pos(&s.Pos)
		c.span(&s.Span)
		c.flags(&s.Computed)
	})
}

func (c *codec) directive(d *Directive) {
	c.textAt(&d.Text, &d.Pos)
	c.string(&d.Misspelt)
	c.flags(&d.Gcassert, &d.Loose)
	c.int((*int)(&d.Target))
	c.int(&d.Decl)
	c.span(&d.Span)
	c.pos(&d.Closure)
}
