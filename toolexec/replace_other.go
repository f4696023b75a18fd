//go:build !unix

package toolexec

import (
	"context"
	"io"

	"github.com/gcgate/gcgate/internal/gc/compiler"
)

func replace(ctx context.Context, argv []string, stdout, stderr io.Writer) error {
	return compiler.Run(ctx, argv, stdout, stderr)
}
