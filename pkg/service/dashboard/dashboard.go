// Package dashboard is the service's page. It is one document that holds no data, and loads nothing but calls to the API.
package dashboard

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"sync"
)

//go:embed *.html *.css *.js
var files embed.FS

var build = sync.OnceValues(func() (page, policy string) {
	join := func(names ...string) (all string) {
		for _, name := range names {
			content, _ := files.ReadFile(name) // it is built in
			all += string(content)
		}
		return all
	}
	script := join("common.js", "chart.js", "jobs.js", "runs.js", "submit.js", "playground.js", "main.js")
	sum := sha256.Sum256([]byte(script))
	return strings.NewReplacer("/*style*/", join("style.css"), "/*script*/", script).Replace(join("index.html")),
		"default-src 'none'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) +
			"'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
})

// Serve sends the page with a status.
func Serve(w http.ResponseWriter, status int) {
	page, policy := build()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, page) // the caller may have gone
}
