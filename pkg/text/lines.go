package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"restyle/pkg/fault"
)

// MaxLineBytes is the longest line that is read.
const MaxLineBytes = 16 << 20

// Decode drops a byte-order mark, and converts UTF-16 that starts with one.
func Decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Lines yields each line of UTF-8 text as soon as it has arrived, without its line end. After an error,
// which names the source and the line, it stops.
func Lines(r io.Reader, source string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		scanner := bufio.NewScanner(r)
		scanner.Buffer(make([]byte, 64<<10), MaxLineBytes)
		scanner.Split(newLineSplitter())
		number := 1
		for ; scanner.Scan(); number++ {
			line := scanner.Text()
			if number == 1 {
				line = strings.TrimPrefix(line, "\ufeff")
			}
			if err := CheckEncoding(line, source, number); err != nil {
				yield("", err)
				return
			}
			if !yield(line, nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield("", fault.Inputf("%s, line %d: longer than the limit of %d MB", source, number, MaxLineBytes>>20))
		} else if err != nil {
			yield("", readError(source, err))
		}
	}
}

// newLineSplitter splits at LF or CRLF, and keeps a stray CR in its line. Only in text whose first megabyte
// has no LF do carriage returns end lines.
func newLineSplitter() bufio.SplitFunc {
	var end byte
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if end == 0 && (atEOF || len(data) >= 1<<20 || bytes.IndexByte(data, '\n') >= 0) {
			end = lineEnd(data)
		}
		if i := bytes.IndexByte(data, end); i >= 0 && end == '\r' {
			return i + 1, data[:i], nil
		}
		return bufio.ScanLines(data, atEOF)
	}
}

func lineEnd(data []byte) byte {
	if bytes.IndexByte(data, '\n') < 0 && bytes.IndexByte(data, '\r') >= 0 {
		return '\r'
	}
	return '\n'
}

// CheckEncoding refuses a line that is not UTF-8 text.
func CheckEncoding(line, source string, number int) error {
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return fault.Inputf("%s, line %d: not valid UTF-8 text: save the file as UTF-8", source, number)
	}
	return nil
}

// ReadFile reads a whole text file. Its line ends become LF if they were all bare carriage returns.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, readError(path, err)
	}
	defer file.Close()
	data, err := io.ReadAll(Decode(file))
	if err != nil {
		return nil, readError(path, err)
	}
	if lineEnd(data) == '\r' {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return data, nil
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
