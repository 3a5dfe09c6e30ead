package service

import (
	"io/fs"
	"path/filepath"
	"strings"

	"restyle/pkg/fault"
	"restyle/pkg/sweep"
)

// locate gives a request's data by its full paths.
func (s *service) locate(r JobRequest) (data sweep.Spec, err error) {
	if len(r.Data)+len(r.Styles) == 0 {
		return data, fault.Inputf("a job needs data or styles")
	}
	data.Styles = map[string]string{}
	for style, name := range r.Styles {
		if strings.Contains(style, "=") { // the rest would be read as the start of its path
			return data, fault.Inputf("%q cannot name a style", style)
		} else if data.Styles[style], err = s.dataPath(name); err != nil {
			return data, err
		}
	}
	if data.Data, err = s.dataPaths(r.Data); err == nil {
		data.BaseData, err = s.dataPaths(r.BaseData)
	}
	return data, err
}

func (s *service) dataPaths(names []string) (paths []string, err error) {
	for _, name := range names {
		path, err := s.dataPath(name)
		if paths = append(paths, path); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// dataPath finds a file or folder of the data. Neither it nor any link under it may lead out of the data's folder.
func (s *service) dataPath(name string) (string, error) {
	top := s.path(dataFolder)
	if within, err := filepath.Rel(top, name); err == nil { // an absolute path
		name = within
	}
	if !filepath.IsLocal(name) || filepath.Clean(name) == "." {
		return "", fault.Inputf("%s does not lie within the service's %s folder", name, dataFolder)
	}
	root, err := filepath.EvalSymlinks(top) // the operator may have put the folder itself elsewhere
	if err != nil {
		return "", err
	}
	return filepath.Join(top, name), confined(root, filepath.Join(top, name), name, map[string]bool{})
}

func confined(root, path, name string, seen map[string]bool) error {
	target, err := filepath.EvalSymlinks(path)
	if within, _ := filepath.Rel(root, target); err != nil || !filepath.IsLocal(within) {
		return fault.Inputf("the service's %s folder has no %s, or a link there leads out of it: upload the data itself", dataFolder, name)
	} else if seen[target] {
		return nil
	}
	seen[target] = true
	return filepath.WalkDir(target, func(inner string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeSymlink {
			return confined(root, inner, name+strings.TrimPrefix(inner, target), seen)
		}
		return err
	})
}
