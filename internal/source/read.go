package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

const (
	// MaxSize bounds one input, in bytes.
	MaxSize = 16 << 20
	// maxTotal bounds all that a [Folder] reads, since it keeps it.
	maxTotal = 128 << 20
)

// ErrLimit matches the errors of input that is too large.
var ErrLimit = errors.New("the limit")

var (
	errSize  = fmt.Errorf("it is larger than %w of %d MiB", ErrLimit, MaxSize>>20)
	errTotal = fmt.Errorf("the files that the manifest reads are together larger than %w of %d MiB", ErrLimit, maxTotal>>20)
)

// TooLarge reports that a file is larger than [MaxSize].
func TooLarge(name string) (findings Findings) {
	findings.Errorf(File(name, "").All(), "limit", "the input is larger than the limit of %d MiB", MaxSize>>20).
		Hintf("fetch large files at boot instead")
	return findings
}

// ReadFile reads a file. Its error is a message for the user, and wraps the cause.
func ReadFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", cannotRead(path, err)
	}
	defer f.Close()
	return Read(path, f)
}

// Read is [ReadFile] for a stream, which need not end.
func Read(name string, r io.Reader) (string, error) {
	var data strings.Builder
	chunk := 32 << 10
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Size() > 0 {
			size := int(min(info.Size(), MaxSize+1))
			data.Grow(size)
			chunk = min(chunk, size)
		}
	}
	if _, err := io.CopyBuffer(&data, io.LimitReader(r, MaxSize+1), make([]byte, chunk)); err != nil {
		return "", cannotRead(name, err)
	}
	if data.Len() > MaxSize {
		return "", cannotRead(name, errSize)
	}
	return data.String(), nil
}

func cannotRead(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
