// Package sweep searches a space of settings for those that do best on dev. Each trial is a run, trained by a process
// of its own in a store that all the trials share.
package sweep

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"restyle/pkg/config"
	"restyle/pkg/corpus"
	"restyle/pkg/fault"
	"restyle/pkg/text"
)

// Spec is a sweep's file.
type Spec struct {
	Data     List              `json:"data" yaml:"data"`
	BaseData List              `json:"base_data,omitempty" yaml:"base_data"`
	Styles   map[string]string `json:"styles,omitempty" yaml:"styles"`
	Config   List              `json:"config,omitempty" yaml:"config"`
	Set      map[string]any    `json:"set,omitempty" yaml:"set"`
	Design   `yaml:",inline"`
}

// Design is what a sweep adds to a request to train.
type Design struct {
	Space     map[string]any `json:"space" yaml:"space" doc:"For each key, a list of values, or {min, max, log}."`
	Search    string         `json:"search,omitempty" yaml:"search"`
	Objective string         `json:"objective,omitempty" yaml:"objective"`
	Trials    int            `json:"trials,omitempty" yaml:"trials"`
	Time      string         `json:"time,omitempty" yaml:"time"`
	Seeds     []int          `json:"seeds,omitempty" yaml:"seeds"`
	Prune     bool           `json:"prune,omitempty" yaml:"prune"`
}

// List is names, or in YAML a single one.
type List []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = List{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

// The limits of a sweep.
const (
	MostTrials  = 10_000
	mostSeeds   = 100
	usualTrials = 20
)

// Read reads a sweep's file, and leaves its paths as they are written.
func Read(path string) (s Spec, err error) {
	data, err := text.ReadFile(path)
	if err != nil {
		return s, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&s); err != nil && !errors.Is(err, io.EOF) {
		message := strings.ReplaceAll(strings.Join(strings.Fields(err.Error()), " "), "not found in type sweep.Spec", "is unknown")
		return s, fault.Inputf("%s: %s; a sweep has data, base_data, styles, config, set, space, search, objective, trials, time, seeds and prune", path, message)
	}
	return s, nil
}

// From takes the paths of a file as relative to its folder.
func (s Spec) From(folder string) Spec {
	for _, list := range []*List{&s.Data, &s.BaseData, &s.Config} {
		*list = slices.Clone(*list)
		for i, path := range *list {
			if !filepath.IsAbs(path) && (list != &s.Config || !slices.Contains(config.Presets(), path)) {
				(*list)[i] = filepath.Join(folder, path)
			}
		}
	}
	s.Styles = maps.Clone(s.Styles)
	for style, path := range s.Styles {
		if !filepath.IsAbs(path) {
			s.Styles[style] = filepath.Join(folder, path)
		}
	}
	return s
}

// DataFlags name the data for restyle train.
func (s Spec) DataFlags() (flags []string) {
	for _, path := range s.Data {
		flags = append(flags, "--data="+path)
	}
	for _, path := range s.BaseData {
		flags = append(flags, "--base-data="+path)
	}
	for _, prose := range corpus.ProseOf(s.Styles) {
		flags = append(flags, "--style="+prose.Style+"="+prose.Path)
	}
	return flags
}

// Check fills in the defaults, and refuses a design that is wrong for the base settings.
func (d *Design) Check(base config.Settings) ([]Dimension, error) {
	space, err := readSpace(d.Space, base)
	if err != nil {
		return nil, err
	}
	points := size(space)
	if d.Search == "" && points <= float64(cmp.Or(d.Trials, usualTrials)) {
		d.Search = "grid"
	}
	if d.Search, d.Objective = cmp.Or(d.Search, "tpe"), cmp.Or(d.Objective, "auto"); len(d.Seeds) == 0 {
		d.Seeds = []int{base.Seed}
	} else if _, varied := d.Space["seed"]; varied && len(d.Seeds) > 1 {
		return nil, fault.Inputf("seeds and space.seed both vary the seed: keep one")
	}
	limit, timeErr := time.ParseDuration(cmp.Or(d.Time, "0s"))
	switch ranged := slices.IndexFunc(space, func(d Dimension) bool { return d.Values == nil }); {
	case !slices.Contains([]string{"grid", "random", "tpe"}, d.Search):
		return nil, fault.Inputf("search cannot be %q: use grid, random or tpe", d.Search)
	case !slices.Contains([]string{"auto", "bleu", "chrf", "critic"}, d.Objective):
		return nil, fault.Inputf("objective cannot be %q: use auto, bleu, chrf or critic", d.Objective)
	case timeErr != nil || limit < 0:
		return nil, fault.Inputf("time cannot be %q: use a duration such as 90m or 8h", d.Time)
	case d.Search == "grid" && ranged >= 0:
		return nil, fault.Inputf("space.%s is a range, and a grid needs lists", space[ranged].Key)
	case d.Trials < 0 || d.Trials > MostTrials || d.Search == "grid" && d.Trials == 0 && points > MostTrials:
		return nil, fault.Inputf("a sweep has from 1 to %s trials: set trials within that", text.Number(MostTrials))
	case len(d.Seeds) > mostSeeds || slices.Min(d.Seeds) < 0 || len(slices.Compact(slices.Sorted(slices.Values(d.Seeds)))) < len(d.Seeds):
		return nil, fault.Inputf("seeds must list from 1 to %d different whole numbers, none below 0", mostSeeds)
	}
	if d.Trials == 0 && (d.Search == "grid" || limit > 0) {
		d.Trials = MostTrials
	}
	d.Trials = int(min(float64(cmp.Or(d.Trials, usualTrials)), points))
	return space, nil
}

// Keys lists those that the space varies.
func (d Design) Keys() []string {
	return slices.Sorted(maps.Keys(config.Flatten(d.Space, isRange)))
}

func describe(point map[string]any) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(point)) {
		parts = append(parts, fmt.Sprint(key, "=", point[key]))
	}
	return strings.Join(parts, " ")
}
