// Package archive packs a folder as a gzipped tar, and unpacks one, or a zip, from a source that is not trusted.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"restyle/pkg/fault"
)

// ErrTooLarge is an archive past its limit of bytes, or of MostFiles.
var ErrTooLarge = errors.New("the archive unpacks to more than the limit")

// MostFiles is the most that an archive may hold.
const MostFiles = 100_000

// hidden holds for locks, and for what operating systems add to an archive.
func hidden(name string) bool {
	return slices.ContainsFunc(strings.Split(path.Clean(name), "/"), func(part string) bool { return part[0] == '.' && part != "." || part == "__MACOSX" })
}

// Pack writes a folder's files under the name top, with links to files as those files.
func Pack(w io.Writer, folder fs.FS, top string) error {
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // which is a valid level
	archive := tar.NewWriter(zipped)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || hidden(name) {
			return err
		}
		info, err := fs.Stat(folder, name)
		if err != nil {
			return err
		} else if !info.Mode().IsRegular() {
			return fault.Inputf("%s is neither a file nor a link to one", name)
		}
		file, err := folder.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if err = archive.WriteHeader(&tar.Header{Name: path.Join(top, name), Size: info.Size(), Mode: 0o644, ModTime: info.ModTime()}); err == nil {
			_, err = io.Copy(archive, file)
		}
		return err
	})
	if err != nil { // without its ending, no reader takes the archive for whole
		return err
	}
	return errors.Join(archive.Close(), zipped.Close())
}

// unpacking is an empty folder being filled.
type unpacking struct {
	folder       string
	bytes, files int64 // that are left
}

// Unpack fills an empty folder from a tar, gzipped tar or zip file. It refuses links, and names that lead out of the
// folder. It returns the folder or, if all lay in one folder within that, that one.
func Unpack(file *os.File, folder string, mostBytes int64) (string, error) {
	u, start := &unpacking{folder, mostBytes, MostFiles}, make([]byte, 2)
	var err error
	if _, _ = file.ReadAt(start, 0); string(start) == "PK" {
		err = u.zip(file)
	} else {
		err = u.tar(bufio.NewReader(io.NewSectionReader(file, 0, 1<<62)), string(start) == "\x1f\x8b")
	}
	if err != nil && !errors.Is(err, ErrTooLarge) && !fault.IsInput(err) && !errors.As(err, new(*fs.PathError)) {
		err = fault.Inputf("it is not a whole tar, tar.gz or zip archive: %w", err)
	}
	if entries, _ := os.ReadDir(folder); len(entries) == 1 && entries[0].IsDir() {
		return filepath.Join(folder, entries[0].Name()), err
	}
	return folder, err
}

func (u *unpacking) zip(file *os.File) error {
	size, _ := file.Seek(0, io.SeekEnd)
	archive, err := zip.NewReader(file, size)
	for i := 0; err == nil && i < len(archive.File); i++ {
		var content io.ReadCloser
		if content, err = archive.File[i].Open(); err == nil {
			err = errors.Join(u.write(archive.File[i].Name, archive.File[i].Mode(), content), content.Close())
		}
	}
	return err
}

func (u *unpacking) tar(r io.Reader, zipped bool) (err error) {
	if zipped {
		if r, err = gzip.NewReader(r); err != nil {
			return err
		}
	}
	for archive := tar.NewReader(r); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); err == nil && header.Typeflag == tar.TypeLink {
			err = u.write(header.Name, fs.ModeSymlink, nil)
		} else if err == nil && header.Typeflag != tar.TypeXGlobalHeader {
			err = u.write(header.Name, header.FileInfo().Mode(), archive)
		}
	}
	if err == io.EOF { //nolint:errorlint // an unexpected end must not pass
		_, err = io.CopyN(io.Discard, r, 1<<20) // as far as gzip's checksum
	}
	if err == io.EOF { //nolint:errorlint // as above
		return nil
	}
	return err
}

func (u *unpacking) write(name string, mode fs.FileMode, content io.Reader) error {
	switch u.files--; {
	case u.files < 0:
		return ErrTooLarge
	case !filepath.IsLocal(name):
		return fault.Inputf("the archive's %q would lie outside its folder", name)
	case !mode.IsRegular() && !mode.IsDir():
		return fault.Inputf("the archive's %q is a link or a device: pack the files themselves", name)
	case mode.IsDir():
		return nil
	}
	to := io.Discard
	if target := filepath.Join(u.folder, name); !hidden(name) {
		_ = os.MkdirAll(filepath.Dir(target), 0o777) // opening the file says what is wrong
		file, err := os.OpenFile(target, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
		if err != nil {
			return fault.Inputf("the archive's %q cannot be written: %w", name, errors.Unwrap(err))
		}
		defer file.Close()
		to = file
	}
	written, err := io.Copy(to, io.LimitReader(content, u.bytes+1))
	if u.bytes -= written; u.bytes < 0 {
		return ErrTooLarge
	}
	return err
}
