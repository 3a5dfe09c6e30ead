package restyle_test

import (
	"context"
	"fmt"
	"os"

	"restyle/pkg/config"
	"restyle/pkg/restyle"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const examplePairs = "../../examples/rewrite/pairs.csv"

// 200 pairs are enough for a style that follows a few rules. The name and the sum are not in them.
func Example() {
	ctx, folder := context.Background(), must(os.MkdirTemp("", "run"))
	defer os.RemoveAll(folder)

	settings := must(config.Load(nil, []string{"threads=1"}))
	must(restyle.Train(ctx, restyle.Training{Data: []string{examplePairs}, Folder: folder, Settings: settings}))

	run := must(restyle.Open(folder))
	defer run.Close()
	fmt.Println(must(run.Transfer(ctx, "legal", "plain", []string{"The tenant shall remit 98,765 euros to Okonkwo forthwith."}))[0])
	// Output: The renter must pay 98,765 euros to Okonkwo at once.
}
