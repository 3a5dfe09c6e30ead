package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// checksumsFile is in a finished stage, unless an early release made it. It has the CRC-32C of each other file.
const checksumsFile = "checksums.json"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksumOf(path string) (uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	sum := crc32.New(castagnoli)
	_, err = io.Copy(sum, file)
	return sum.Sum32(), err
}

func writeChecksums(folder string) error {
	entries, err := os.ReadDir(folder)
	sums := map[string]uint32{}
	for _, entry := range entries {
		if name := entry.Name(); err == nil && !strings.HasPrefix(name, ".") {
			sums[name], err = checksumOf(filepath.Join(folder, name))
		}
	}
	if err != nil {
		return err
	}
	return WriteJSON(filepath.Join(folder, checksumsFile), sums)
}

// readChecksums gives none for a folder that has none.
func readChecksums(folder string) (sums map[string]uint32, err error) {
	list := filepath.Join(folder, checksumsFile)
	data, err := os.ReadFile(list)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &sums); err != nil {
		return nil, damaged(list, err)
	}
	return sums, nil
}

func verifyAll(folder string) error {
	sums, err := readChecksums(folder)
	for name, wanted := range sums {
		if err == nil {
			err = verify(filepath.Join(folder, name), wanted)
		}
	}
	return err
}

// Verify refuses a finished stage's file if it is not as it was written. Any other file passes.
func Verify(path string) error {
	sums, err := readChecksums(filepath.Dir(path))
	wanted, listed := sums[filepath.Base(path)]
	if !listed {
		return err
	}
	return verify(path, wanted)
}

func verify(path string, wanted uint32) error {
	sum, err := checksumOf(path)
	if errors.Is(err, fs.ErrNotExist) { // which callers would take for a file that the stage never had
		return damaged(path, errors.New("it is missing"))
	} else if err == nil && sum != wanted {
		return damaged(path, errors.New("its checksum is wrong"))
	}
	return err
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s is damaged: %w: restore it, or delete its folder and train again", path, cause)
}
