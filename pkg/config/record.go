package config

import (
	"fmt"
	"slices"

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

// With returns the settings with values from Shaping put back.
func (s Settings) With(origin string, values map[string]any) (Settings, error) {
	for name, value := range values {
		if err := s.Set(origin, name, value); err != nil {
			return s, err
		}
	}
	return s, nil
}
