//go:build !unix

package toolexec

import (
	"context"
	"io"
)

func replace(ctx context.Context, argv []string, stdout, stderr io.Writer) error {
	return run(ctx, argv, stdout, stderr)
}
