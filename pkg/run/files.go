package run

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"
)

// WriteFile replaces a file whole, or not at all. Its temporary file's name starts with a dot.
func WriteFile(path string, data []byte) error {
	return renameio.WriteFile(path, data, 0o666, renameio.WithTempDir(filepath.Dir(path)))
}

// WriteJSON is WriteFile for a value.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	return WriteFile(path, append(data, '\n'))
}

// ReadJSON reads what WriteJSON wrote, once it is verified.
func ReadJSON(path string, value any) error {
	if err := Verify(path); err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// Digest is the SHA-256 of a value's JSON. The value must be plain data.
func Digest(value any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(value); err != nil {
		panic(err)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// FileName is a name that people can read and any file system takes, made unique by a digest.
func FileName(name, digest string) string {
	return SafeName(name) + "-" + digest[:min(len(digest), 16)]
}

// SafeName is the first part of that.
func SafeName(name string) string {
	name = unsafeInName.ReplaceAllString(name, "_")
	return strings.ToValidUTF8(name[:min(len(name), 100)], "")
}

// removeTemporaryFiles clears what a killed WriteFile or Build left in a folder. The caller holds the folder's lock.
func removeTemporaryFiles(folder string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if (strings.HasPrefix(entry.Name(), ".") || entry.Name() == checksumsFile) && err == nil {
			err = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
	return err
}
