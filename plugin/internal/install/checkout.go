package install

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

const (
	// CAPE's .gitignore covers custom/.
	manifestPath   = "custom/multipath-manifest.json"
	manifestFormat = 1
)

// A manifest tells our files from everyone else's.
type manifest struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	// Files holds the SHA-256 of each file as it was installed.
	Files map[string]string `json:"files"`
	// Folders lists those that were not there before, parents first.
	Folders []string `json:"folders"`
}

// A checkout is usually changed by root and owned by CAPE's user, so nothing
// here follows a link out of it.
type checkout struct {
	*os.Root
	uid, gid int
	manifest manifest
}

func open(dir string) (*checkout, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the CAPE checkout: %w", err)
	}
	c := &checkout{Root: root, manifest: manifest{Format: manifestFormat, Files: map[string]string{}}}
	if err := c.load(); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return c, nil
}

func (c *checkout) load() error {
	info, err := c.Stat("analyzer/windows")
	if err != nil {
		return fmt.Errorf("%s is not a CAPE checkout: %w", c.Name(), err)
	}
	owner := info.Sys().(*syscall.Stat_t)
	c.uid, c.gid = int(owner.Uid), int(owner.Gid)

	content, err := c.ReadFile(manifestPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, &c.manifest); err != nil || c.manifest.Files == nil {
		return fmt.Errorf("%s is damaged; delete it and run multipath install again", path.Join(c.Name(), manifestPath))
	}
	if c.manifest.Format != manifestFormat {
		return fmt.Errorf("%s has format %d, and this multipath reads %d: use the version that wrote it",
			path.Join(c.Name(), manifestPath), c.manifest.Format, manifestFormat)
	}
	return nil
}

func (c *checkout) saveManifest() error {
	content, err := json.MarshalIndent(c.manifest, "", "  ")
	if err != nil {
		return err
	}
	content = append(content, '\n')
	if now, err := c.digest(manifestPath); err != nil || now == digest(content) {
		return err
	}
	return c.write(manifestPath, content)
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// Results of checkout.digest that equal no file's.
const (
	absent   = ""
	notAFile = "not a file"
)

func (c *checkout) digest(name string) (string, error) {
	info, err := c.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return absent, nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return notAFile, nil
	}
	content, err := c.ReadFile(name)
	return digest(content), err
}

// makeFolders makes and records the missing parents of name.
func (c *checkout) makeFolders(name string) error {
	folder := path.Dir(name)
	if _, err := c.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := c.makeFolders(folder); err != nil {
		return err
	}
	if err := c.Mkdir(folder, 0o755); err != nil {
		return err
	}
	if !slices.Contains(c.manifest.Folders, folder) {
		c.manifest.Folders = append(c.manifest.Folders, folder)
	}
	return c.handOver(folder, 0o755)
}

// write replaces a file in one step, since CAPE may be reading it for a task.
func (c *checkout) write(name string, content []byte) error {
	temporary := name + ".multipath-new"
	_ = c.Remove(temporary) // Left by a run that was killed, if it is there at all.
	err := c.WriteFile(temporary, content, 0o644)
	if err == nil {
		err = c.handOver(temporary, 0o644)
	}
	if err == nil {
		return c.Rename(temporary, name)
	}
	_ = c.Remove(temporary)
	return err
}

// handOver lets CAPE's user read name, whatever our umask is.
func (c *checkout) handOver(name string, mode fs.FileMode) error {
	if os.Geteuid() == 0 {
		if err := c.Lchown(name, c.uid, c.gid); err != nil {
			return err
		}
	}
	return c.Chmod(name, mode)
}

// removeByteCode removes what Python has cached of a module.
func (c *checkout) removeByteCode(name string) error {
	module, isPython := strings.CutSuffix(path.Base(name), ".py")
	if !isPython {
		return nil
	}
	cache := path.Join(path.Dir(name), "__pycache__")
	compiled, err := fs.Glob(c.FS(), path.Join(cache, module+".*.pyc"))
	if err != nil || len(compiled) == 0 {
		return err
	}
	for _, file := range compiled {
		if err := c.Remove(file); err != nil {
			return err
		}
	}
	return c.removeIfEmpty(cache)
}

func (c *checkout) removeIfEmpty(folder string) error {
	if info, err := c.Lstat(folder); err != nil || !info.IsDir() {
		return ignore(err, fs.ErrNotExist)
	}
	return ignore(c.Remove(folder), syscall.ENOTEMPTY)
}

func ignore(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}
