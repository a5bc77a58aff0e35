package builder

import (
	"cmp"
	"context"
	"sync"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/cloudinit/cause"
)

// Clue is something that a booted host shows. With neither Path nor Key, Words are
// sought in all of its scripts.
type Clue struct {
	// Path is a file in the host, and Line a line of it, or 0.
	Path string
	Line int
	// Key is a top-level key of the cloud-config.
	Key string
	// Words all stand in the line that is sought, or in one item under Key.
	Words []string
}

// Locator returns a function that says where in the manifest, or in a file that it
// reads, a clue about a built host leads. The position is zero if that is not known.
// The line is the one in the host's file or script, if there is one, and is not masked.
func (m *Manifest) Locator(ctx context.Context, host Host) func(Clue) (at diag.Position, line string) {
	key := ""
	if m.source.Fleet {
		key = host.Name
	}
	index := sync.OnceValue(func() *cause.Index {
		evaluated, _ := m.source.Host(ctx, key) // The build has reported the findings.
		a, _ := m.targets.assembler(ctx, m.assembler, evaluated)
		doc, _, _ := cmp.Or(a, m.assembler).assemble(evaluated, nil)
		return cause.New(doc)
	})
	return func(c Clue) (diag.Position, string) {
		at, line := index().Find(cause.Clue(c))
		return at.Position(), line
	}
}
