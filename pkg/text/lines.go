package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"restyle/pkg/fault"
)

// MaxLineBytes is the longest line that is read.
const MaxLineBytes = 16 << 20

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

// newLineSplitter splits at LF or CRLF, and keeps a stray CR in its line, unless endsInCR holds for the first megabyte.
func newLineSplitter() bufio.SplitFunc {
	decided, byCR := false, false
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !decided && (atEOF || len(data) >= 1<<20 || bytes.IndexByte(data, '\n') >= 0) {
			decided, byCR = true, endsInCR(data)
		}
		if !byCR {
			return bufio.ScanLines(data, atEOF)
		}
		switch i := bytes.IndexAny(data, "\r\n"); {
		case i >= 0 && bytes.HasPrefix(data[i:], []byte("\r\n")):
			return i + 2, data[:i], nil
		case i >= 0 && (i+1 < len(data) || atEOF):
			return i + 1, data[:i], nil
		case i >= 0: // an LF may follow
			return 0, nil, nil
		}
		return bufio.ScanLines(data, atEOF)
	}
}

// endsInCR holds for text whose lines end in carriage returns: it has no LF, or more of them before the first than
// would stray into one line.
func endsInCR(data []byte) bool {
	const mostStrays = 3
	first, _, hasLF := bytes.Cut(data, []byte("\n"))
	if !hasLF {
		return bytes.IndexByte(data, '\r') >= 0
	}
	return bytes.Count(bytes.TrimRight(first, "\r"), []byte("\r")) > mostStrays
}

// CheckEncoding refuses a line that is not UTF-8 text.
func CheckEncoding(line, source string, number int) error {
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return fault.Inputf("%s, line %d: not valid UTF-8 text: save the file as UTF-8", source, number)
	}
	return nil
}
