package diff

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"

	"github.com/gcgate/gcgate/internal/host/driver"
	"github.com/gcgate/gcgate/internal/program"
	"github.com/gcgate/gcgate/internal/source"
)

// A packageState says how a package differs between two builds. It decides how
// much work the package is worth: nothing if it was not recompiled, a look at its
// object file if it was, and a compile for the compiler's messages if it was edited.
type packageState struct {
	// recompiled says that its archive differs, and edited that its source does too.
	recompiled, edited bool
	// importsEdited says that it imports, at any depth, an edited package that is not
	// compared. That can change what its functions do even if their code is the same.
	importsEdited bool
}

// setStates sets the states of the packages of both builds.
func setStates(old, now *build) error {
	// This is also the state of a package that only one side has.
	allNew := packageState{recompiled: true, edited: true}
	oldByID := map[string]*driver.Package{}
	for _, p := range old.compiled.Packages {
		oldByID[p.ID] = p
		old.states[p.Unit] = allNew
	}
	hidesEdit := func(u *program.Unit) bool {
		s := now.states[u]
		return s.importsEdited || s.edited && oldByID[u.ID] != nil && !slices.Contains(now.named, u)
	}
	// The go command lists a package after its imports, so their states are known by then.
	for _, p := range now.compiled.Packages {
		state, was := allNew, oldByID[p.ID]
		state.importsEdited = slices.ContainsFunc(p.Imports, hidesEdit)
		if was != nil {
			state.recompiled = was.ContentID() != p.ContentID()
			state.edited = false
			if state.recompiled || p.Main {
				same, err := shareEqualFiles(&was.Source, &p.Source)
				if err != nil {
					return err
				}
				state.edited = state.recompiled && !same
			} else if was.Dir == p.Dir {
				// It is an unchanged dependency, which need not be read to know that.
				was.Source.Files = p.Source.Files
			}
			old.states[was.Unit] = state
		}
		now.states[p.Unit] = state
	}
	return nil
}

// shareEqualFiles reports whether two packages have the same files with the same
// text. It makes old use now's File for each equal one, so that it is parsed only once.
func shareEqualFiles(old, now *source.Package) (same bool, err error) {
	byName := map[string]*source.File{}
	for _, f := range now.Files {
		byName[filepath.Base(f.Path)] = f
	}
	equal := 0
	for i, oldFile := range old.Files {
		newFile := byName[filepath.Base(oldFile.Path)]
		if newFile == nil {
			continue
		}
		oldText, oldErr := oldFile.Read()
		newText, newErr := newFile.Read()
		if err := errors.Join(oldErr, newErr); err != nil {
			return false, err
		}
		if bytes.Equal(oldText, newText) {
			equal++
			if oldFile.Path == newFile.Path {
				old.Files[i] = newFile
			}
		}
	}
	return equal == len(old.Files) && equal == len(now.Files), nil
}
