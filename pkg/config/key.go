package config

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"restyle/pkg/fault"
)

// key is one setting: its dotted name, its rules, and where it is stored.
type key struct {
	name  string
	tag   reflect.StructTag
	free  bool
	field reflect.Value
}

// Keys names every setting.
func Keys() (names []string) {
	for _, k := range new(Settings).keys() {
		names = append(names, k.name)
	}
	return names
}

// keys lists every setting, in the order of the struct.
func (s *Settings) keys() []key { return keysOf(reflect.ValueOf(s).Elem(), "", false) }

func keysOf(section reflect.Value, prefix string, free bool) (keys []key) {
	for field, value := range section.Fields() {
		if field.Tag.Get("key") == "" {
			continue
		}
		k := key{name: prefix + field.Tag.Get("key"), tag: field.Tag, field: value}
		k.free = free || k.has("free")
		if value.Kind() == reflect.Struct {
			keys = append(keys, keysOf(value, k.name+".", k.free)...)
		} else {
			keys = append(keys, k)
		}
	}
	return keys
}

func (k key) has(tag string) bool {
	_, ok := k.tag.Lookup(tag)
	return ok
}

// within reports whether the key has that name, or is in that section.
func (k key) within(name string) bool { return k.name == name || strings.HasPrefix(k.name, name+".") }

// value is the setting as a user would write it.
func (k key) value() any {
	if duration, ok := k.field.Interface().(time.Duration); ok {
		return duration.String()
	}
	if k.has("auto") && fmt.Sprint(k.field.Interface()) == k.tag.Get("auto") {
		return "auto"
	}
	return k.field.Interface()
}

// set parses and checks a value from a file, a variable or a flag.
func (k key) set(raw any) error {
	if list, ok := k.field.Addr().Interface().(*[]string); ok {
		*list = parseList(raw)
		return nil
	}
	if kind := reflect.ValueOf(raw).Kind(); kind == reflect.Slice || kind == reflect.Map {
		return errors.New("it takes a single value")
	}
	written := strings.TrimSpace(fmt.Sprint(raw))
	if written == "auto" && k.has("auto") {
		_, err := fmt.Sscan(k.tag.Get("auto"), k.field.Addr().Interface())
		return err
	}
	switch field := k.field.Addr().Interface().(type) {
	case *string:
		*field = written
		return k.checkChoice(written)
	case *bool:
		value, err := strconv.ParseBool(written)
		if *field = value; err != nil {
			return errors.New("use true or false")
		}
		return nil
	case *time.Duration:
		value, err := time.ParseDuration(written)
		if *field = value; err != nil || value < 0 {
			return errors.New("use a duration such as 90s, 5m or 2h")
		}
		return nil
	default:
		return k.setNumber(written)
	}
}

func (k key) checkChoice(written string) error {
	pattern := k.tag.Get("match")
	if pattern == "" || regexp.MustCompile("^(?:"+pattern+")$").MatchString(written) {
		return nil
	}
	choices := strings.Split(strings.ReplaceAll(pattern, "[0-9]+", "N"), "|")
	return fmt.Errorf("did you mean %s? The choices are %s", fault.Nearest(written, choices), strings.Join(choices, ", "))
}

func (k key) setNumber(written string) error {
	number, err := strconv.ParseFloat(written, 64)
	if err != nil || math.IsNaN(number) || math.Abs(number) >= 1<<53 {
		return errors.New("use a number")
	}
	if least, err := strconv.ParseFloat(k.tag.Get("min"), 64); err == nil && number < least {
		return fmt.Errorf("the least valid value is %s", k.tag.Get("min"))
	}
	if most, err := strconv.ParseFloat(k.tag.Get("max"), 64); err == nil && number > most {
		return fmt.Errorf("the greatest valid value is %s", k.tag.Get("max"))
	}
	switch {
	case k.field.CanFloat():
		k.field.SetFloat(number)
	case number != math.Trunc(number):
		return errors.New("use a whole number")
	case k.has("even") && int(number)%2 != 0:
		return errors.New("use an even number")
	default:
		k.field.SetInt(int64(number))
	}
	return nil
}

// parseList takes a YAML list, or names separated by commas, with or without brackets.
func parseList(raw any) []string {
	if list, isStrings := raw.([]string); isStrings {
		return list
	}
	items, isList := raw.([]any)
	if !isList && raw != nil {
		for item := range strings.SplitSeq(strings.Trim(fmt.Sprint(raw), "[] "), ",") {
			items = append(items, item)
		}
	}
	var list []string
	for _, item := range items {
		if name := strings.TrimSpace(fmt.Sprint(item)); name != "" {
			list = append(list, name)
		}
	}
	return list
}
