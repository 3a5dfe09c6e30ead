package text

// Styles is sentences of two styles, which need not correspond.
type Styles [2][][]Token

// Folded is the same sentences, each Folded.
func (s Styles) Folded() (folded Styles) {
	for style, sentences := range s {
		for _, sentence := range sentences {
			folded[style] = append(folded[style], Folded(sentence))
		}
	}
	return folded
}

// TokenizeStyles tokenises the lines of two styles.
func TokenizeStyles(lines [2][]string) Styles {
	return Styles{TokenizeAll(lines[0]), TokenizeAll(lines[1])}
}
