package corpus

// Row is a text and its rewrites. A training row has one; a dev or test row has any number.
type Row struct {
	Source     string   `json:"source"`
	References []string `json:"references,omitempty"`
}

// Sources lists the rows' source texts.
func Sources(rows []Row) []string {
	sources := make([]string, len(rows))
	for i, row := range rows {
		sources[i] = row.Source
	}
	return sources
}

// WithoutReferences makes a row of each line.
func WithoutReferences(lines []string) (rows []Row) {
	for _, line := range lines {
		rows = append(rows, Row{Source: line})
	}
	return rows
}

// Targets lists the first reference of each row that has one.
func Targets(rows []Row) (targets []string) {
	for _, row := range rows {
		targets = append(targets, row.References[:min(1, len(row.References))]...)
	}
	return targets
}

// Reverse turns each row that has a reference into one that leads from there to its source.
func Reverse(rows []Row) (reversed []Row) {
	for _, row := range rows {
		if len(row.References) > 0 {
			reversed = append(reversed, Row{row.References[0], []string{row.Source}})
		}
	}
	return reversed
}

// References lists each row's references, or is nil if a row has none.
func References(rows []Row) [][]string {
	var references [][]string
	for _, row := range rows {
		if len(row.References) == 0 {
			return nil
		}
		references = append(references, row.References)
	}
	return references
}
