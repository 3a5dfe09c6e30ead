package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// TestDashboard uses each page as a person would. If SCREENSHOTS names a folder, it saves them there.
func TestDashboard(t *testing.T) {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("it needs chromium")
	}
	s := serve(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.NoSandbox, chromedp.WindowSize(1280, 800))...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	do := func(steps ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		s.check(chromedp.Do(ctx, steps...))
	}
	click := func(selector string) chromedp.Action[chromedp.Void] { return chromedp.Click(chromedp.CSS(selector)) }
	enter := func(id, text string) chromedp.Action[chromedp.Void] { return chromedp.SendKeys(chromedp.ID(id), text) }
	see := func(name, selector, text string) {
		t.Helper()
		shown := fmt.Sprintf("[...document.querySelectorAll(%q)].some(node => node.textContent.includes(%q))", selector, text)
		if _, err := chromedp.Run(ctx, chromedp.Poll[bool](shown, chromedp.WithPollingInterval(100*time.Millisecond), chromedp.WithPollingTimeout(90*time.Second))); err != nil {
			page, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
			t.Fatalf("no %s with %q (%v) in: %s", selector, text, err, page)
		}
		if folder := os.Getenv("SCREENSHOTS"); folder != "" {
			picture, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
			s.check(err)
			s.check(os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o600))
		}
	}
	const settings = "model.width=48\ntrain.steps=150\ndata.dev_share=0.3"
	newJob := func(name string) {
		do(click(`header a[href="#/submit"]`), enter("name", name), enter("set", settings))
	}

	do(chromedp.Navigate(s.Address), enter("token", "wrong\r"))
	see("sign-in", "#problem", "not the service's token")
	do(enter("token", s.Token+"\r"))
	see("empty", ".empty", "No jobs yet")
	newJob("first")
	do(click("#submit"))
	see("job", ".pill", "done")
	see("job", "figcaption", "score on dev")
	newJob("swept")
	do(enter("space", "train.learning_rate=0.001 to 0.02 log\nmodel.dropout=0, 0.2"), chromedp.SetValue(chromedp.ID("trials"), "3"))
	see("submit", "h1", "New job")
	do(click("#submit"))
	see("sweep", ".pill", "done")
	see("sweep", "#sweep figcaption", "train.learning_rate")
	do(click(`nav a[href="#/jobs"]`))
	see("jobs", "td", "swept")
	s.restyle("runs", "promote", "swept", "production")
	do(click(`nav a[href="#/runs"]`), click(`input[value="first"]`), click(`input[value="swept"]`))
	see("runs", ".alias", "production")
	do(click("#compare"))
	see("compare", "td", "train.learning_rate")
	do(click(`nav a[href="#/playground"]`), enter("text", "The tenant shall remit 950 euros forthwith.\n<img src=x> shall stay text."), click("#rewrite"))
	see("playground", "ins", "must")
	see("playground", ".text", "<img src=x>")
}
