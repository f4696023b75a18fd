//go:build gcgate_never_set

package gcgatetest

// go mod tidy and go mod vendor follow imports under any build tag, so this
// keeps the command buildable in a module that only imports this package.
import _ "github.com/gcgate/gcgate/cmd/gcgate"
