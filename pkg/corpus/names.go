package corpus

import (
	"slices"
	"strings"

	"restyle/pkg/fault"
	"restyle/pkg/text"
)

// Resolve finds the one direction that a user means. from may be empty, and either style may lack its
// corpus/ prefix, as long as only one direction fits.
func Resolve(directions []Direction, from, to string) (Direction, error) {
	var found []Direction
	var names, styles []string
	for _, d := range directions {
		if d == (Direction{from, to}) {
			return d, nil
		}
		if IsNamed(d.To, to) && (from == "" || IsNamed(d.From, from)) {
			found = append(found, d)
		}
		names, styles = append(names, d.From+" to "+d.To), append(styles, d.From, d.To)
	}
	exact := func(d Direction) bool { return d.To == to || strings.HasSuffix(d.To, "/"+to) }
	if slices.ContainsFunc(found, exact) {
		found = slices.DeleteFunc(found, func(d Direction) bool { return !exact(d) })
	}
	if len(found) == 1 {
		return found[0], nil
	}
	tasks := strings.Join(names, ", ")
	for _, name := range []string{to, from} {
		if name != "" && !slices.ContainsFunc(styles, func(style string) bool { return IsNamed(style, name) }) {
			return Direction{}, fault.Inputf("unknown style %q: did you mean %q? The tasks are %s", name, fault.Nearest(name, styles), tasks)
		}
	}
	wanted := "to " + to
	if from != "" {
		wanted = "from " + from + " " + wanted
	}
	if len(found) == 0 {
		return Direction{}, fault.Inputf("no task goes %s: the tasks are %s", wanted, tasks)
	}
	return Direction{}, fault.Inputf("several tasks go %s: name both styles in full with --from and --to; the tasks are %s", wanted, tasks)
}

// IsNamed reports whether name is the style's full name or its short one, in any case.
func IsNamed(style, name string) bool {
	return strings.HasSuffix("/"+text.Fold(style), "/"+text.Fold(name))
}

// Named lists the styles that a name may mean.
func Named(styles []string, name string) []string {
	if slices.Contains(styles, name) {
		return []string{name}
	}
	return slices.DeleteFunc(slices.Clone(styles), func(style string) bool { return !IsNamed(style, name) })
}
