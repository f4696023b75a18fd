package gcgatetest_test

import (
	"testing"

	"github.com/gcgate/gcgate/gcgatetest"
)

func ExampleCheck() {
	// In a test file, this is func TestCompilerDecisions(t *testing.T).
	_ = func(t *testing.T) {
		gcgatetest.Check(t, "-tags=purego", "./...")
	}
}
