package text

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"restyle/pkg/fault"
)

// MaxFileBytes is the largest file that is read whole, after any gzip is undone.
const MaxFileBytes = 2 << 30

// Fold is what the spellings of a name have in common, whatever their case and Unicode composition.
func Fold(name string) string { return strings.ToLower(norm.NFC.String(strings.TrimSpace(name))) }

// Stem is a file's name without its Ending.
func Stem(path string) string {
	name := filepath.Base(path)
	if isGzip(name) {
		name = name[:len(name)-len(".gz")]
	}
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// Ending says a file's format, such as ".csv", also before a ".gz".
func Ending(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

func isGzip(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

// Decode drops a byte-order mark, and converts UTF-16 that starts with one.
func Decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Open gives a file's bytes, unpacked if its name ends in .gz.
func Open(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, readError(path, err)
	} else if !isGzip(path) {
		return file, nil
	}
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return nil, errors.Join(readError(path, err), file.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{unpacked, file}, nil
}

// ReadAll reads up to MaxFileBytes.
func ReadAll(r io.Reader, source string) ([]byte, error) {
	tooLarge := fault.Inputf("%s is larger than the limit of %d GB: split it, or take a sample", source, MaxFileBytes>>30)
	if file, isFile := r.(*os.File); isFile {
		if info, err := file.Stat(); err == nil && info.Size() > MaxFileBytes {
			return nil, tooLarge
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	if err != nil {
		return nil, readError(source, err)
	} else if len(data) > MaxFileBytes {
		return nil, tooLarge
	}
	return data, nil
}

// ReadBytes is ReadAll for what Open gives.
func ReadBytes(path string) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadAll(file, path)
}

// Decoded is a text file's bytes as UTF-8. Line ends that are carriage returns become LF.
func Decoded(data []byte) []byte {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // which replaces what it cannot convert
	if endsInCR(data) {
		return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return data
}

// ReadFile reads a whole text file.
func ReadFile(path string) ([]byte, error) {
	data, err := ReadBytes(path)
	return Decoded(data), err
}

// ReadLines reads every line of a file.
func ReadLines(path string) ([]string, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	var lines []string
	for line, err := range Lines(bytes.NewReader(data), path) {
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func readError(source string, err error) error {
	if pathError := new(fs.PathError); errors.As(err, &pathError) {
		err = pathError.Err
	}
	return fault.Inputf("cannot read %s: %w", source, err)
}
