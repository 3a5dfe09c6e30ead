// Rewrite trains a small model on a corpus and rewrites a sentence with it, through the Go API.
//
//	go run ./examples/rewrite examples/rewrite/pairs.csv runs/example plain "The tenant shall remit 950 euros to Okonkwo forthwith."
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"restyle/pkg/config"
	"restyle/pkg/restyle"
)

func main() {
	if len(os.Args) < 5 {
		log.Fatal("usage: rewrite DATA RUN STYLE SENTENCE...")
	}
	if err := rewrite(context.Background(), os.Args[1], os.Args[2], os.Args[3], os.Args[4:]); err != nil {
		log.Fatal(err)
	}
}

func rewrite(ctx context.Context, data, folder, style string, sentences []string) error {
	settings, err := config.Load([]string{"small"}, nil)
	if err != nil {
		return err
	}
	// A run that has finished is not trained again.
	if _, err := restyle.Train(ctx, restyle.Training{Data: []string{data}, Folder: folder, Settings: settings}); err != nil {
		return err
	}
	run, err := restyle.Open(folder)
	if err != nil {
		return err
	}
	defer run.Close()
	rewrites, err := run.Transfer(ctx, "", style, sentences)
	for _, line := range rewrites {
		fmt.Println(line)
	}
	return err
}
