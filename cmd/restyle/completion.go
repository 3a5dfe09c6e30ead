package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"restyle/pkg/config"
	"restyle/pkg/run"
)

// addCompletions tells the shell the values of the flags that a command and those below it have.
func addCompletions(command *cobra.Command) {
	fixed := func(values ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	}
	for name, complete := range map[string]cobra.CompletionFunc{
		"set": completeSetting, "to": completeStyle, "from": completeStyle, "config": completePreset,
		"device": fixed("auto", "cpu", "cuda"), "precision": fixed("fp32", "int8"), "split": fixed("dev", "test"),
	} {
		if command.Flags().Lookup(name) != nil {
			cobra.CheckErr(command.RegisterFlagCompletionFunc(name, complete))
		}
	}
	for _, below := range command.Commands() {
		addCompletions(below)
	}
}

func completeSetting(_ *cobra.Command, _ []string, typed string) (keys []string, _ cobra.ShellCompDirective) {
	for _, key := range config.Keys() {
		if strings.HasPrefix(key, typed) {
			keys = append(keys, key+"=")
		}
	}
	return keys, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// completePreset leaves the shell to offer files when no preset fits.
func completePreset(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(config.Presets(), func(preset string) bool {
		return command.Name() == "sweep" || !strings.HasPrefix(preset, typed)
	}), cobra.ShellCompDirectiveDefault
}

func completeStyle(_ *cobra.Command, folders []string, _ string) (styles []string, _ cobra.ShellCompDirective) {
	for _, folder := range folders {
		if r, err := run.Open(folder); err == nil {
			for _, task := range r.AllTasks() {
				styles = append(styles, task.From, task.To)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(styles))), cobra.ShellCompDirectiveNoFileComp
}
