// Package report writes a finished run's report: one HTML file with no scripts and no links to other files.
package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"restyle/pkg/agent"
	"restyle/pkg/metric"
	"restyle/pkg/pipeline"
	"restyle/pkg/run"
)

// File is the report's name in a run's folder.
const File = "report.html"

//go:embed report.html.tmpl
var source string

var layout = template.Must(template.New(File).Funcs(template.FuncMap{"score": formatScore, "shares": formatShares}).Parse(source))

type page struct {
	Program        string
	Systems        []string
	Scores         []scoreRow
	Verdicts       []*verdict
	Spaces         []spaces
	Curves         []curve
	Neighbourhoods []neighbourhood
	Samples        []samples
}

// scoreRow has a cell for copying, for each of the page's systems, and for final.
type scoreRow struct {
	Task  string
	Cells []scoreCell
}

type scoreCell struct {
	metric.Scores
	Chosen bool
}

// samples is some rewrites by one system.
type samples struct {
	Task, System string
	Final        bool
	Colours      map[string]int // by agent; 0 is the task's own
	Rows         []pipeline.Sample
}

// Write writes the report into the run's folder.
func Write(r *run.Run) error {
	selections, err := pipeline.Selections(r)
	if err != nil {
		return err
	}
	p := &page{Program: r.Program, Systems: pipeline.SystemsOf(selections)}
	for _, s := range selections {
		if err := p.addTask(r.Store(), s); err != nil {
			return err
		}
	}
	if len(p.Scores) > 1 {
		p.addMeans()
	}
	mapped, err := pipeline.AllSpaces(r)
	if err != nil {
		return err
	}
	for _, s := range mapped {
		p.Spaces = append(p.Spaces, drawSpaces(s))
	}
	if p.Curves, err = curves(r); err != nil {
		return err
	}
	chosen, err := pipeline.Neighbourhoods(r)
	if err != nil {
		return err
	}
	for _, n := range chosen {
		p.Neighbourhoods = append(p.Neighbourhoods, drawNeighbourhood(n))
	}
	var document bytes.Buffer
	if err := layout.Execute(&document, p); err != nil {
		return err
	}
	return run.WriteFile(filepath.Join(r.Folder, File), document.Bytes())
}

func (p *page) addTask(store run.Store, s pipeline.Selection) error {
	row := scoreRow{s.String(), make([]scoreCell, len(p.Systems)+2)}
	for _, system := range s.Systems {
		score, err := pipeline.ReadScore(store, system.Score)
		if err != nil {
			return err
		}
		final := system.Stage == s.Final.Stage
		row.Cells[0].Scores, row.Cells[1+slices.Index(p.Systems, system.Name)] = score.Copy, scoreCell{score.Scores, final}
		if final {
			row.Cells[len(row.Cells)-1].Scores = score.Scores
		}
		if len(score.Samples) > 0 {
			p.Samples = append(p.Samples, samples{s.String(), system.Name, final, colours(s.String(), score.Samples), score.Samples})
		}
	}
	if !s.Unpaired || s.CopyBLEU != nil {
		p.Scores = append(p.Scores, row)
	}
	if v := drawVerdict(s); v != nil {
		p.Verdicts = append(p.Verdicts, v)
	}
	return nil
}

func (p *page) addMeans() {
	means := scoreRow{Task: "mean"}
	for column := range p.Scores[0].Cells {
		var tasks []metric.Scores
		for _, row := range p.Scores {
			tasks = append(tasks, row.Cells[column].Scores)
		}
		means.Cells = append(means.Cells, scoreCell{Scores: metric.Mean(tasks)})
	}
	p.Scores = append(p.Scores, means)
}

func colours(own string, rows []pipeline.Sample) map[string]int {
	const others = 6 // as many as the page has colours for
	numbers := map[string]int{own: 0}
	for _, row := range rows {
		for _, word := range row.Rewrite.Words {
			for _, name := range slices.Sorted(maps.Keys(word.Shares)) {
				if _, known := numbers[name]; !known {
					numbers[name] = 1 + (len(numbers)-1)%others
				}
			}
		}
	}
	return numbers
}

func formatScore(score *float64) string {
	if score == nil {
		return "–"
	}
	return fmt.Sprintf("%.2f", *score)
}

func formatShares(shares agent.Shares) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(shares)) {
		parts = append(parts, fmt.Sprintf("%s %.0f%%", name, 100*shares[name]))
	}
	return strings.Join(parts, ", ")
}
