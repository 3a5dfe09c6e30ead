package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/viper"

	"restyle/configs"
	"restyle/pkg/fault"
	"restyle/pkg/text"
)

// Default is the best recipe that we know, with no file, variable or flag applied.
func Default() Settings {
	var s Settings
	if err := s.applyFile("default"); err != nil {
		panic(err) // the file is built in
	}
	return s
}

// Load applies, in order: the defaults, each preset or file, RESTYLE_* variables, and each KEY=VALUE.
func Load(files, assignments []string) (Settings, error) {
	s, err := Read(files, "", nil)
	if err != nil {
		return s, err
	}
	return s.Override(assignments)
}

// Read applies to the defaults each preset or file, and then values that came from origin, by dotted or nested keys.
// It reads no variable.
func Read(files []string, origin string, values map[string]any) (Settings, error) {
	s := Default()
	for _, file := range files {
		if err := s.applyFile(file); err != nil {
			return s, err
		}
	}
	return s.With(origin, Flatten(values, nil))
}

// Flatten joins nested keys with dots. It leaves as they are the sections that isValue, if set, holds for.
func Flatten(nested map[string]any, isValue func(map[string]any) bool) map[string]any {
	flat := map[string]any{}
	for name, value := range nested {
		section, isSection := value.(map[string]any)
		if !isSection || isValue != nil && isValue(section) {
			flat[keyName(name)] = value
			continue
		}
		for inner, value := range Flatten(section, isValue) {
			flat[keyName(name)+"."+inner] = value
		}
	}
	return flat
}

// Override applies RESTYLE_* variables, then each KEY=VALUE.
func (s Settings) Override(assignments []string) (Settings, error) {
	if err := s.applyEnvironment(); err != nil {
		return s, err
	}
	for _, assignment := range assignments {
		name, value, err := ParseAssignment(assignment)
		if err != nil {
			return s, err
		}
		if err := s.Set("--set", name, value); err != nil {
			return s, err
		}
	}
	return s, s.Check()
}

// ParseAssignment reads KEY=VALUE.
func ParseAssignment(assignment string) (name, value string, err error) {
	name, value, found := strings.Cut(assignment, "=")
	if !found {
		err = fault.Inputf("--set %s: write KEY=VALUE", assignment)
	}
	return keyName(name), value, err
}

func keyName(written string) string { return strings.ToLower(strings.TrimSpace(written)) }

// FirstShaping is the first key of the assignments that shapes the result, other than the named keys and
// sections, or "".
func (s Settings) FirstShaping(assignments []string, except ...string) string {
	shaping, excepted := s.Shaping(), s.Shaping(except...)
	for _, assignment := range assignments {
		if name, _, _ := ParseAssignment(assignment); shaping[name] != nil && excepted[name] == nil {
			return name
		}
	}
	return ""
}

// Set checks and changes one setting. An error starts with origin, which says where the value came from.
func (s *Settings) Set(origin, name string, value any) error {
	var names, sameEnding []string
	for _, k := range s.keys() {
		if k.name == name {
			if err := k.set(value); err != nil {
				return fault.Inputf("%s: %s cannot be %q: %w", origin, name, fmt.Sprint(value), err)
			}
			return nil
		}
		names = append(names, k.name)
		if strings.HasSuffix("."+k.name, "."+name[strings.LastIndex(name, ".")+1:]) || k.within(name) {
			sameEnding = append(sameEnding, k.name)
		}
	}
	if len(sameEnding) > 0 {
		names = sameEnding
	}
	return fault.Inputf("%s: unknown key %q: did you mean %s?", origin, name, fault.Nearest(name, names))
}

// Check refuses settings that are out of range or contradict each other.
func (s Settings) Check() error {
	for _, k := range s.keys() {
		if err := s.Set("settings", k.name, k.value()); err != nil {
			return err
		}
	}
	if s.Base.Method == "none" && s.Agents.Enabled == "false" {
		return fault.Inputf("base.method is none and agents.enabled is false, so nothing would be trained: change one")
	}
	if s.Base.Method == "maml" && s.Agents.Enabled == "false" {
		return fault.Inputf("base.method is maml, which needs fine-tuning, but agents.enabled is false: change one")
	}
	if !s.Model.LearnsPairs() && s.Unpaired.Method != "back-translation" {
		return fault.Inputf("unpaired.method is %s, but the model.kind %s learns in a way of its own: change one", s.Unpaired.Method, s.Model.Kind)
	}
	if s.OnCluster() && strings.Contains(s.Device, ":") {
		return fault.Inputf("device is %s, but with the executor %s the scheduler chooses the GPU: set device to cuda", s.Device, s.Executor)
	}
	if s.Model.Outputs == "separate" && s.Model.Kind != "atts2s" {
		return fault.Inputf("model.outputs is separate, which only the model.kind atts2s has: change one")
	}
	_, err := s.Decode.Rules()
	return err
}

// Presets lists the built-in configurations.
func Presets() []string {
	names, _ := fs.Glob(configs.Files, "*.yaml")
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	return names
}

func (s *Settings) applyFile(name string) error {
	format := "yaml"
	data, err := configs.Files.ReadFile(name + ".yaml")
	if err != nil {
		data, err = text.ReadFile(name)
		if extension := strings.ToLower(filepath.Ext(name)); extension == ".json" || extension == ".toml" {
			format = extension[1:]
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Inputf("%s is neither a file nor a preset: did you mean %s? The presets are %s",
			name, fault.Nearest(name, Presets()), strings.Join(Presets(), ", "))
	} else if err != nil {
		return err
	}
	return s.applyDocument(name, format, data)
}

// extendsKey, in a file, names a preset to apply before the rest of it.
const extendsKey = "extends"

func (s *Settings) applyDocument(origin, format string, data []byte) error {
	v := viper.New()
	v.SetConfigType(format)
	if err := v.ReadConfig(bytes.NewReader(data)); err != nil {
		cause := cmp.Or(errors.Unwrap(err), err)
		return fault.Inputf("%s: %s", origin, strings.Join(strings.Fields(cause.Error()), " "))
	}
	if preset := v.GetString(extendsKey); slices.Contains(Presets(), preset) {
		if err := s.applyFile(preset); err != nil {
			return err
		}
	} else if slices.Contains(v.AllKeys(), extendsKey) {
		return fault.Inputf("%s: %s must name one preset: did you mean %s?", origin, extendsKey, fault.Nearest(strings.ToLower(preset), Presets()))
	}
	for _, name := range slices.Sorted(slices.Values(v.AllKeys())) {
		value := v.Get(name)
		if name == extendsKey || value == nil && s.isSection(name) {
			continue
		} else if value == nil {
			value = ""
		}
		if err := s.Set(origin, name, value); err != nil {
			return err
		}
	}
	return nil
}

func (s *Settings) isSection(name string) bool {
	return slices.ContainsFunc(s.keys(), func(k key) bool { return strings.HasPrefix(k.name, name+".") })
}

func (s *Settings) applyEnvironment() error {
	for _, k := range s.keys() {
		variable := "RESTYLE_" + strings.ToUpper(strings.ReplaceAll(k.name, ".", "_"))
		if value := os.Getenv(variable); value != "" {
			if err := s.Set(variable, k.name, value); err != nil {
				return err
			}
		}
	}
	return nil
}
