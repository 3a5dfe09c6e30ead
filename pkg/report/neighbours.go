package report

import (
	"math"
	"slices"

	"restyle/pkg/pipeline"
)

// neighbourhood is the heat map and the graph of the tasks from one style.
type neighbourhood struct {
	From   string
	Styles []string
	Heat   []heatRow // none if the neighbours are random
	Nodes  []node
	Arrows []arrow
}

type heatRow struct {
	Style       string
	Cells       []heatCell
	Performance float64
}

type heatCell struct {
	Similarity, Accuracy, Score float64
	Diagonal, Chosen            bool
}

// node is a style on a circle around the origin, with its label outside.
type node struct {
	Style      string
	At, Label  point
	TextAnchor string
}

type arrow struct{ From, To point }

type point struct{ X, Y float64 }

func (p point) toward(other point, distance float64) point {
	share := distance / math.Hypot(other.X-p.X, other.Y-p.Y)
	return point{p.X + share*(other.X-p.X), p.Y + share*(other.Y-p.Y)}
}

func drawNeighbourhood(n pipeline.Neighbourhood) neighbourhood {
	const radius, margin = 120, 9
	drawn := neighbourhood{From: n.From, Styles: n.Styles}
	for i, style := range n.Styles {
		sine, cosine := math.Sincos(2 * math.Pi * float64(i) / float64(len(n.Styles)))
		at, anchor := point{radius * sine, -radius * cosine}, "middle"
		if sine > 0.1 {
			anchor = "start"
		} else if sine < -0.1 {
			anchor = "end"
		}
		drawn.Nodes = append(drawn.Nodes, node{style, at, at.toward(point{}, -1.7*margin), anchor})
	}
	for i, neighbours := range n.Neighbours {
		for _, j := range neighbours {
			helper, helped := drawn.Nodes[j].At, drawn.Nodes[i].At
			drawn.Arrows = append(drawn.Arrows, arrow{helper.toward(helped, margin), helped.toward(helper, margin)})
		}
		if n.SOS == nil {
			continue
		}
		row := heatRow{Style: n.Styles[i], Performance: n.SOS.Performance[i]}
		for j := range n.Styles {
			row.Cells = append(row.Cells, heatCell{n.SOS.Similarity[i][j], 100 * n.SOS.Accuracy[i][j], n.SOS.Score(i, j), i == j, slices.Contains(neighbours, j)})
		}
		drawn.Heat = append(drawn.Heat, row)
	}
	return drawn
}
