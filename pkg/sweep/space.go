package sweep

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"restyle/pkg/config"
	"restyle/pkg/fault"
)

// Dimension is the values that one key may take. A place in it is the index of one of Values or, in a range, from 0 to 1.
type Dimension struct {
	Key         string
	Values      []any
	Least, Most float64
	Log         bool
	step        float64 // between whole values; 0 for a fraction
}

func isRange(section map[string]any) bool { return section["min"] != nil || section["max"] != nil }

func readSpace(written map[string]any, base config.Settings) (space []Dimension, err error) {
	flat := config.Flatten(written, isRange)
	if len(flat) == 0 {
		return nil, fault.Inputf("space is empty: give a key a list of values, or {min, max}")
	}
	for _, key := range slices.Sorted(maps.Keys(flat)) {
		d := Dimension{Key: key, step: base.Step(key)}
		if bounds, ranged := flat[key].(map[string]any); ranged {
			err = d.readRange(bounds)
		} else if d.Values, _ = flat[key].([]any); len(d.Values) == 0 {
			err = fault.Inputf("space.%s must be a list of values, or {min, max}: put a fixed value under set", key)
		}
		tried := d.Values
		if tried == nil {
			tried = []any{d.at(0), d.at(1)}
		}
		for i := 0; i < len(tried) && err == nil; i++ {
			err = base.Set("space", key, tried[i])
		}
		if _, shapes := base.Shaping()[key]; err == nil && !shapes {
			err = fault.Inputf("space.%s does not change what is learnt, so its trials would all be the same", key)
		}
		if space = append(space, d); err != nil {
			return nil, err
		}
	}
	return space, nil
}

func (d *Dimension) readRange(bounds map[string]any) error {
	var errs [2]error
	d.Least, errs[0] = strconv.ParseFloat(fmt.Sprint(bounds["min"]), 64)
	d.Most, errs[1] = strconv.ParseFloat(fmt.Sprint(bounds["max"]), 64)
	log, named := bounds["log"].(bool)
	if d.Log = log; errs[0] != nil || errs[1] != nil || !(d.Least < d.Most) || log && d.Least <= 0 || len(bounds) > 3 || len(bounds) == 3 && !named {
		return fault.Inputf("space.%s needs a number min below a number max, and may have log: true if min is above 0", d.Key)
	}
	return nil
}

// at rounds a fraction to three digits, so that settings stay easy to read.
func (d Dimension) at(place float64) any {
	if d.Values != nil {
		return d.Values[int(place)]
	}
	least, most := d.Least-d.step/2, d.Most+d.step/2 // so that the ends are as likely as the rest
	value := least + place*(most-least)
	if least = max(least, d.Least/2); d.Log {
		value = least * math.Pow(most/least, place)
	}
	if d.step > 0 {
		value = math.Round(value/d.step) * d.step
	} else {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	}
	return min(max(value, d.Least), d.Most)
}

// size is the number of points, which a range makes infinite.
func size(space []Dimension) float64 {
	points := 1.0
	for _, d := range space {
		if points *= float64(len(d.Values)); d.Values == nil {
			return math.Inf(1)
		}
	}
	return points
}
