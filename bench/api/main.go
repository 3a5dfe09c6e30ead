// Command api puts the Go API at the end of a pipe, so that the benchmarks can time it beside the other interfaces.
//
//	api transfer RUN STYLE SYSTEM [KEY=VALUE]...    answers each JSON list of lines with their rewrites
//	api score HYPOTHESES REFERENCES                 answers each line with the seconds that BLEU and chrF took
//	api train DATA RUN PRESET
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"restyle/pkg/config"
	"restyle/pkg/metric"
	"restyle/pkg/restyle"
)

func main() {
	modes := map[string]func(args []string) error{"transfer": transfer, "score": score, "train": train}
	if err := modes[os.Args[1]](os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func transfer(args []string) error {
	run, err := restyle.Open(args[0], args[3:]...)
	if err != nil {
		return err
	}
	defer run.Close()
	system := run.Using(args[2])
	for requests, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); err == nil && requests.More(); {
		var lines []string
		if err = requests.Decode(&lines); err == nil {
			lines, err = system.Transfer(context.Background(), "", args[1], lines)
		}
		err = errors.Join(err, answers.Encode(lines))
	}
	return err
}

func score(args []string) error {
	var sides [2][]string
	for i := range sides {
		data, err := os.ReadFile(args[i])
		if err != nil {
			return err
		}
		sides[i] = strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
	}
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		began := time.Now()
		metric.Score(sides[0], nil, metric.ByLine(sides[1]), metric.Options{Tokenizer: metric.Auto})
		fmt.Println(time.Since(began).Seconds())
	}
	return nil
}

func train(args []string) error {
	settings, err := config.Load(args[2:], nil)
	if err == nil {
		_, err = restyle.Train(context.Background(), restyle.Training{Data: args[:1], Folder: args[1], Settings: settings})
	}
	return err
}
