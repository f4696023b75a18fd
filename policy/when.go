package policy

import (
	"fmt"
	"go/build/constraint"
	"go/version"
	"slices"
	"strings"

	"github.com/gcgate/gcgate/internal/spell"
	"github.com/gcgate/gcgate/internal/textfile"
)

// These follow internal/syslist of the Go distribution.
const (
	unixSystems  = "aix android darwin dragonfly freebsd hurd illumos ios linux netbsd openbsd solaris"
	otherSystems = "js nacl plan9 wasip1 windows zos"
	processors   = "386 amd64 arm arm64 loong64 mips mipsle mips64 mips64le ppc64 ppc64le riscv64 s390x wasm"
)

// experiments are the flags of internal/goexperiment in the supported releases, of which experimentsOf is the latest.
const (
	experiments = "arenas boringcrypto cgocheck2 dwarf5 fieldtrack goroutineleakprofile greenteagc heapminimum512kib jsonv2 " +
		"loopvar mapsplitgroup newinliner preemptibleloops randomizedheapbase64 regabiargs regabiwrappers runtimefreegc " +
		"runtimesecret simd sizespecializedmalloc staticlockranking"
	experimentsOf = "go1.27"
)

func targetTags() []string {
	return strings.Fields(unixSystems + " " + otherSystems + " " + processors + " unix gc gccgo amd64.v1 amd64.v2 amd64.v3 amd64.v4")
}

// isTargetTag reports whether an object file tells if a tag is set. Any other tag
// comes from -tags, which only the go command knows.
func isTargetTag(tag string) bool {
	return slices.Contains(targetTags(), tag) || strings.HasPrefix(tag, "goexperiment.") || version.Lang(tag) == tag
}

// parseWhen parses a rule's when, which has the syntax of a //go:build line.
func parseWhen(text string) (constraint.Expr, error) {
	expr, err := constraint.Parse("//go:build " + text)
	if err != nil {
		return nil, err
	}
	// A misspelt tag is false everywhere, which would turn the rule off. So a tag
	// of the user's own must not look like a known one, as "amd46" and "linx" do.
	for _, tag := range customTags(expr) {
		nearest, edits := spell.Nearest(tag, targetTags())
		switch {
		case edits <= 1 || edits == 2 && len(tag) > 4 && tag[0] == nearest[0]:
			return nil, fmt.Errorf("unknown tag %q: did you mean %q?", tag, nearest)
		case strings.Contains(tag, ".") || strings.HasPrefix(tag, "go1") || slices.Contains([]string{"cgo", "x86", "x64", "x86_64", "aarch64", "macos"}, tag):
			return nil, fmt.Errorf("cannot judge the tag %q: use a GOOS, a GOARCH, amd64.vN, go1.N or a tag of your own", tag)
		}
	}
	return expr, checkExperiments(tagsOf(expr))
}

// checkExperiments refuses an unknown goexperiment tag. It lets one through if the
// constraint also names a later release, whose experiments gcgate cannot know.
func checkExperiments(tags []string) error {
	known := strings.Fields(experiments)
	later := slices.ContainsFunc(tags, func(tag string) bool { return version.Compare(tag, experimentsOf) > 0 })
	for _, tag := range tags {
		if name, ok := strings.CutPrefix(tag, "goexperiment."); ok && !later && !slices.Contains(known, name) {
			nearest, _ := spell.Nearest(name, known)
			return fmt.Errorf("unknown experiment %q: did you mean %q? For one that is newer than %s, name its release too", tag, "goexperiment."+nearest, experimentsOf)
		}
	}
	return nil
}

func tagsOf(expr constraint.Expr) (tags []string) {
	if expr != nil {
		// Eval visits every tag.
		expr.Eval(func(tag string) bool {
			tags = append(tags, tag)
			return false
		})
	}
	return tags
}

// customTags returns the tags in expr that only -tags can set.
func customTags(expr constraint.Expr) []string { return slices.DeleteFunc(tagsOf(expr), isTargetTag) }

// DependsOnFlags reports whether r can apply to some builds for a release and target, and not to others.
func (r *Rule) DependsOnFlags() bool {
	return slices.ContainsFunc(tagsOf(r.When), func(tag string) bool {
		return !isTargetTag(tag) || strings.HasPrefix(tag, "amd64.") || strings.HasPrefix(tag, "goexperiment.")
	})
}

// NeedsNoTags fails if a rule depends on -tags, for callers that cannot see them.
func (p *Policy) NeedsNoTags() error {
	for _, r := range p.Rules {
		if tags := customTags(r.When); len(tags) > 0 {
			return textfile.Errorf(p.File, r.Line, "when uses the tag %q, but -tags is not passed on to the compiler: use gcgate check", tags[0])
		}
	}
	return nil
}

// A Build is the toolchain, target and tags against which a rule's when is evaluated.
type Build struct {
	// Go is the version of the toolchain, such as "go1.26.8".
	Go, GOOS, GOARCH string
	// Features are as an object file lists them: "GOAMD64=v3", "X:simd,jsonv2".
	Features []string
	// Tags is the go command's -tags.
	Tags []string
}

// Applies reports whether r's when is true of b.
func (r *Rule) Applies(b Build) bool {
	return r.When == nil || r.When.Eval(func(tag string) bool {
		switch {
		case tag == b.GOOS || tag == b.GOARCH || tag == "gc" || slices.Contains(b.Tags, tag):
			return true
		case tag == "unix":
			return slices.Contains(strings.Fields(unixSystems), b.GOOS)
		case tag == "linux" || tag == "darwin" || tag == "solaris":
			// As in the go command, each of these is also set for one other system.
			return slices.Contains([]string{"linux android", "darwin ios", "solaris illumos"}, tag+" "+b.GOOS)
		case version.Lang(tag) == tag:
			return version.Compare(version.Lang(b.Go), tag) >= 0
		}
		return slices.ContainsFunc(b.Features, func(feature string) bool { return hasFeature(feature, tag) })
	})
}

// hasFeature reports whether a feature sets a tag. "GOAMD64=v3" sets amd64.v1 to
// amd64.v3, and "X:simd,jsonv2" sets goexperiment.simd and goexperiment.jsonv2.
func hasFeature(feature, tag string) bool {
	if level, ok := strings.CutPrefix(tag, "amd64."); ok {
		built, ok := strings.CutPrefix(feature, "GOAMD64=")
		return ok && built >= level
	}
	experiment, ok := strings.CutPrefix(tag, "goexperiment.")
	enabled, listed := strings.CutPrefix(feature, "X:")
	return ok && listed && slices.Contains(strings.Split(enabled, ","), experiment)
}
