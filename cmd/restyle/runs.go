package main

import (
	"cmp"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"restyle/pkg/client"
	"restyle/pkg/fault"
	"restyle/pkg/service"
)

func runsCommand() *cobra.Command {
	group, add := clientGroup("runs", "Manage a service's runs and their aliases")
	add("list", "List the runs, with their dev scores beside copying", cobra.NoArgs, listRuns)
	add("import PATH [NAME]", "Copy a finished run, or an archive of one, to the service", cobra.RangeArgs(1, 2), func(r remote, args []string) error {
		return r.Upload(r.ctx, client.Path("runs", strings.TrimSuffix(nameFor(args), ".tar.gz")), args[0])
	})
	add("download RUN [FILE]", "Save a run as a tar.gz archive", cobra.RangeArgs(1, 2), downloadRun)
	point := func(r remote, method string, request any, path ...string) error {
		var alias service.Alias
		if err := r.call(method, request, &alias, path...); err != nil {
			return err
		}
		return r.show(alias, [][]string{{alias.Alias + " is now " + alias.Run}})
	}
	add("promote RUN ALIAS", "Load a run, and then point an alias at it", cobra.ExactArgs(2), func(r remote, args []string) error {
		return point(r, http.MethodPut, service.Promotion{Run: args[0]}, "aliases", args[1])
	})
	add("rollback ALIAS", "Point an alias at the run that it named before", cobra.ExactArgs(1), func(r remote, args []string) error {
		return point(r, http.MethodPost, nil, "aliases", args[0], "rollback")
	})
	add("unalias ALIAS", "Remove an alias", cobra.ExactArgs(1), func(r remote, args []string) error {
		return r.call(http.MethodDelete, nil, nil, "aliases", args[0])
	})
	add("delete RUN", "Delete a run that has no alias", cobra.ExactArgs(1), func(r remote, args []string) error {
		return r.call(http.MethodDelete, nil, nil, "runs", args[0])
	})
	return group
}

func listRuns(r remote, _ []string) error {
	var list service.Runs
	if err := r.call(http.MethodGet, nil, &list, "runs"); err != nil {
		return err
	}
	rows := [][]string{{"run", "aliases", "task", "dev BLEU", "copying"}}
	for _, run := range list.Runs {
		aliases := cmp.Or(strings.Join(run.Aliases, ", "), "-")
		for _, task := range run.Tasks {
			rows = append(rows, []string{run.Name, aliases, task.String(), formatScore(task.Final.BLEU), formatScore(task.CopyBLEU)})
		}
		if run.Error != "" {
			rows = append(rows, []string{run.Name, aliases, "-", "-", "-", run.Error})
		}
	}
	return r.show(list, rows)
}

func downloadRun(r remote, args []string) error {
	path := append(args, nameFor(args[:1])+".tar.gz")[1]
	if _, err := os.Lstat(path); err == nil {
		return fault.Inputf("%s exists: name another file", path)
	}
	archive, err := r.Open(r.ctx, http.MethodGet, client.Path("runs", args[0], "archive"), nil)
	if err != nil {
		return err
	}
	defer archive.Close()
	file, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o666))
	if err != nil {
		return fault.Inputf("cannot write %s: %w", path, err)
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := io.Copy(file, archive); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
