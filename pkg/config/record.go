package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

// YAML writes every setting, as a file that Load takes.
func (s Settings) YAML() ([]byte, error) {
	v := viper.New()
	for _, k := range s.keys() {
		v.Set(k.name, k.value())
	}
	return yaml.Marshal(v.AllSettings())
}

// Changes describes each setting that shapes the result and differs from what it was before, other than the
// named keys and sections.
func (s Settings) Changes(before Settings, except ...string) (changes []string) {
	old := before.keys()
	for i, k := range s.keys() {
		if now, was := fmt.Sprint(k.value()), fmt.Sprint(old[i].value()); !k.free && now != was && !slices.ContainsFunc(except, k.within) {
			changes = append(changes, fmt.Sprintf("%s was %s and is now %s", k.name, was, now))
		}
	}
	return changes
}

// Shaping gives the settings that shape the result, among the named keys and sections, or all of them
// if none is named. It is what a run records and a stage digests.
func (s Settings) Shaping(names ...string) map[string]any {
	values := map[string]any{}
	for _, k := range s.keys() {
		if !k.free && (len(names) == 0 || slices.ContainsFunc(names, k.within)) {
			values[k.name] = k.value()
		}
	}
	return values
}

// Flags give another restyle process the named keys and sections.
func (s Settings) Flags(names ...string) (flags []string) {
	for _, k := range s.keys() {
		value := k.value()
		if list, isList := value.([]string); isList {
			value = strings.Join(list, ",")
		}
		if slices.ContainsFunc(names, k.within) {
			flags = append(flags, fmt.Sprint("--set=", k.name, "=", value))
		}
	}
	return flags
}

// With returns the settings with values from Shaping put back.
func (s Settings) With(origin string, values map[string]any) (Settings, error) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := s.Set(origin, name, values[name]); err != nil {
			return s, err
		}
	}
	return s, nil
}

// Differences gives every setting that is not as it is in others.
func (s Settings) Differences(others Settings) map[string]any {
	values, theirs := map[string]any{}, others.keys()
	for i, k := range s.keys() {
		if fmt.Sprint(k.value()) != fmt.Sprint(theirs[i].value()) {
			values[k.name] = k.value()
		}
	}
	return values
}

// Portable is the settings with those that shape nothing, and so belong to one machine, at their defaults.
func (s Settings) Portable() Settings {
	portable, _ := Default().With("", s.Shaping()) // they were set in the same way
	return portable
}

// Step is the gap between a key's values if they are whole numbers, and else 0.
func (s Settings) Step(name string) float64 {
	for _, k := range s.keys() {
		if k.name == name && k.has("even") {
			return 2
		} else if k.name == name && k.field.Kind() == reflect.Int {
			return 1
		}
	}
	return 0
}
