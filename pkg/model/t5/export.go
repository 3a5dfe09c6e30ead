package t5

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"restyle/pkg/corpus"
	"restyle/pkg/hub"
	"restyle/pkg/nn"
	"restyle/pkg/run"
)

// Export writes into a folder an adapter that PEFT loads or, under full fine-tuning, a model that Transformers does.
// restyle.json says what to put before a source, to rewrite it in that direction.
func (m *Model) Export(folder string, direction corpus.Direction) error {
	write := m.exportAdapter
	if m.settings.Method == "full" {
		write = m.exportWhole
	}
	notes := map[string]any{"prompt": m.Prompt(direction) + " ", "pretrained": m.base.Pin, "stand_ins": m.Characters}
	return errors.Join(write(folder), run.WriteJSON(filepath.Join(folder, "restyle.json"), notes))
}

func (m *Model) exportAdapter(folder string) error {
	params := m.params.All()
	var modules []string
	for _, p := range params {
		path := strings.Split(p.Name, ".") // which ends in the module, lora_A or lora_B, and weight
		modules = append(modules, path[len(path)-3])
	}
	config := map[string]any{
		"peft_type": "LORA", "task_type": "SEQ_2_SEQ_LM", "base_model_name_or_path": m.base.Name, "inference_mode": true,
		"r": m.settings.Rank, "lora_alpha": m.settings.Alpha, "target_modules": slices.Compact(slices.Sorted(slices.Values(modules))),
	}
	if m.base.Revision != "" {
		config["revision"] = m.base.Revision
	}
	tensors := nn.Named("base_model.model.", params, nn.Values(params))
	return errors.Join(
		run.WriteJSON(filepath.Join(folder, "adapter_config.json"), config),
		nn.WriteSafetensors(filepath.Join(folder, "adapter_model.safetensors"), tensors, map[string]string{"format": "pt"}))
}

func (m *Model) exportWhole(folder string) error {
	for _, file := range []string{hub.ConfigFile, hub.TokenizerFile} {
		data, err := os.ReadFile(filepath.Join(m.base.Folder, file))
		if err != nil {
			return err
		}
		if err := run.WriteFile(filepath.Join(folder, file), data); err != nil {
			return err
		}
	}
	return m.params.Save(filepath.Join(folder, hub.WeightsFile))
}
