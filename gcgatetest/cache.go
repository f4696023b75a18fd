package gcgatetest

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
)

// packageDir is read before any test can leave it.
var packageDir, errPackageDir = os.Getwd()

// preventCaching keeps go test from caching the result of this test.
//
// go test reuses a result while the files that the test opened are unchanged, but
// it does not see the files that gcgate reads in another process. So the test looks
// at a folder that every run of go test changes: the one in which the go command
// makes its temporary folder.
func preventCaching() error {
	log := flag.Lookup("test.testlogfile")
	if log == nil || log.Value.String() == "" {
		return nil // Caching is off.
	}
	if errPackageDir != nil {
		return errPackageDir
	}
	temp := filepath.Join(log.Value.String(), "..", "..", "..") // The log is TEMP/go-buildN/bN/testlog.txt.
	volume := filepath.VolumeName(temp)
	if !strings.EqualFold(volume, filepath.VolumeName(packageDir)) {
		// No path leads from the module to another drive, but go test also watches the folders that a test enters.
		cwd, err := os.Getwd()
		if err != nil {
			return err
		}
		return errors.Join(os.Chdir(temp), os.Chdir(cwd))
	}
	// Only paths that start in the module are watched. Climbing stops at the root.
	const deepest = 64
	_, err := os.Stat(packageDir + strings.Repeat(string(filepath.Separator)+"..", deepest) + temp[len(volume):])
	return err
}
