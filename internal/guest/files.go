package guest

import (
	"path"
	"slices"
	"strings"

	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/words"
)

// UnknownMode is the Mode of a file whose mode is not known.
const UnknownMode = -1

// File is a file, folder or link. An empty detail is not known.
type File struct {
	Fact
	Path string
	Dir  bool
	// Link is the absolute target of a symbolic link.
	Link string
	// Content may hold unknown stretches. If Partial is set, it is only what was appended
	// to a file that may have held more.
	Content *source.Text
	Partial bool
	// Drafts are the texts that it is meant to hold: the one of Content, or several after
	// commands that may not run.
	Drafts       []Draft
	Mode         int64
	Owner, Group string
	// Changed is the last step that wrote, edited or removed it, or may have.
	Changed *Step
	// Access is the last step that set its mode or owner, or may have.
	Access *Step
	// Used is the last command that was given its path for some other purpose.
	Used *Step
	// Template marks a file that a command fills in or copies, so that it need not be valid as it is.
	Template bool

	// unsure is set if it may hold something other than its draft.
	unsure bool
	// fresh marks a folder that was empty when it was made.
	fresh bool
}

// Draft is a text that a file may hold.
type Draft struct {
	Content *source.Text
	// Partial says that more may come before it, and Open that more may follow.
	Partial, Open bool
	// By put the text at this path, which it gives at Path.
	By   *Step
	Path source.Span
	// PathKnown is false if part of the path only stands for a placeholder or a variable.
	PathKnown bool
}

// File answers whether there is a file at an absolute path. Few of the image's own are known.
func (s State) File(name string) File {
	if name = clean(name); isTooDeep(name) {
		return File{Path: name, Mode: UnknownMode}
	}
	f, since := s.m.files.get(name, s.now)
	if since == inImage {
		f = File{Path: name, Mode: UnknownMode}
		f.Fact, since = s.untouched(name)
	}
	s.weigh(ofFiles, since, &f.Fact)
	s.weigh(ofDependencies, since, &f.Fact)
	if by := s.m.gaveUp; by != nil && by.Index < s.now {
		return File{Fact: Fact{Unknown, by}, Path: name, Mode: UnknownMode}
	}
	if len(f.Drafts) == 1 && !f.Drafts[0].Open && !f.unsure {
		f.Content, f.Partial = f.Drafts[0].Content, f.Drafts[0].Partial
	}
	return f
}

// clean is [path.Clean], and quick for the usual path that is clean already.
func clean(name string) string {
	if len(name) < 2 || name[0] != '/' || name[len(name)-1] == '/' {
		return path.Clean(name)
	}
	for i := 1; i < len(name); i++ {
		if name[i-1] == '/' && (name[i] == '/' || name[i] == '.') {
			return path.Clean(name)
		}
	}
	return name
}

// folderOf is [path.Dir] for a clean, absolute path.
func folderOf(name string) string {
	return name[:max(strings.LastIndexByte(name, '/'), min(1, len(name)))]
}

// isTooDeep reports whether a path has so many folders that nothing is recorded of it.
func isTooDeep(name string) bool { return len(name) > 80 && strings.Count(name, "/") > 40 }

// untouched answers for a path that no step has named.
func (s State) untouched(name string) (_ Fact, since int) {
	for dir := folderOf(name); len(dir) > 1; dir = folderOf(dir) {
		if d := latest(s.m.files[dir], s.now); d != nil {
			switch f := &d.value; {
			case f.Answer == No:
				return f.Fact, d.time
			case f.fresh && !strings.HasPrefix(name[len(dir):], "/."): // A home has its skeleton.
				return Fact{No, f.By}, f.By.Index
			case !f.Dir || f.Changed != nil || f.fresh:
				return Fact{Unknown, f.By}, d.time
			}
		}
		if s.m.Image.isStockDebian() && slices.Contains(emptyFolders, dir) {
			return Fact{Answer: No}, inImage
		}
	}
	return Fact{}, inImage
}

// emptyFolders are left empty by the packages of Debian's family.
var emptyFolders = []string{"/opt", "/srv", "/usr/local/bin", "/usr/local/sbin"}

// isStockDebian reports whether a record is of one release of Debian's family as its makers
// ship it. That of a probed disk, which may hold anything, lists all of its commands.
func (m *Image) isStockDebian() bool {
	return m.Family == Debian && m.Modules.Complete && !m.Commands.Complete
}

// Files returns, by path, what the boot has written, changed or removed, or may have.
func (s State) Files() []File {
	names := s.changedPaths()
	all := make([]File, 0, len(names))
	for _, name := range names {
		if f := s.File(name); f.Changed != nil || f.Access != nil {
			all = append(all, f)
		}
	}
	return all
}

// changedPaths leaves out, above all, the folders that were only made on the way to a file.
func (s State) changedPaths() (names []string) {
	for i, name := range s.m.paths {
		if d := latest(s.m.files[name], s.now); d != nil && (d.value.Changed != nil || d.value.Access != nil) {
			names = append(slices.Grow(names, len(s.m.paths)-i), name)
		}
	}
	slices.Sort(names)
	return names
}

// Folder returns what the boot has put directly into a folder, or may have, by path.
func (s State) Folder(dir string) (all []File) {
	names := slices.Clone(s.m.children[clean(dir)])
	slices.Sort(names)
	for _, name := range names {
		if f := s.File(name); f.Answer == Yes || f.Answer == Unknown && f.Changed != nil {
			all = append(all, f)
		}
	}
	return all
}

// place is a path as a step gives it.
type place struct {
	path  string
	at    source.Span
	known bool
}

func (w *walk) store(f File) {
	if isTooDeep(f.Path) {
		w.doubt(ofFiles)
		return
	}
	before := latest(w.m.files[f.Path], forever)
	if f.Changed != nil && (before == nil || before.value.Changed == nil) {
		w.changedFiles = append(w.changedFiles, f.Path)
	}
	if before == nil {
		dir := folderOf(f.Path)
		w.m.children[dir] = append(w.m.children[dir], f.Path)
		w.m.paths = append(w.m.paths, f.Path)
		w.m.baseNames[path.Base(f.Path)] = true
	}
	f.Content, f.Partial = nil, false
	w.m.files.set(f.Path, w.step.Index, f)
}

// through follows the links that the boot has made, but for a path's folders.
func (w *walk) through(name string) File {
	f := w.now().File(name)
	for hops := 0; f.Link != "" && hops < 8; hops++ {
		f = w.now().File(f.Link)
	}
	return f
}

// create returns a file that exists from now on, in folders that do. If it is new, it gets a mode and an owner.
func (w *walk) create(f File, mode int64, owner string) File {
	if f.Answer == Yes || isTooDeep(f.Path) {
		return f
	}
	if dir := folderOf(f.Path); len(dir) > 1 {
		if parent := w.now().File(dir); parent.Answer != Yes {
			parent.Dir = true
			w.store(w.create(parent, UnknownMode, ""))
		}
	}
	if f.Answer == No && !w.step.Unsure {
		f.Mode, f.Owner, f.Group, f.fresh = mode, owner, w.now().account(owner).PrimaryGroup, f.Dir
		if parent := w.now().File(folderOf(f.Path)); parent.Access != nil && parent.Mode&0o2000 != 0 { // It hands down its group.
			f.Group = ""
		}
	}
	w.make(&f.Fact)
	return f
}

// write puts text, which is nil if it is not known, into a file or at its end.
func (w *walk) write(to place, text *source.Text, appends bool, mode int64, owner string) File {
	old := w.through(to.path)
	f := w.create(old, mode, owner)
	draft := Draft{Content: text, Partial: appends && old.Answer != No, By: w.step, Path: to.at, PathKnown: to.known}
	// Most of what may be there is of no interest to anyone.
	const mostDrafts = 16
	earlier := slices.Clone(old.Drafts[max(len(old.Drafts)-mostDrafts, 0):])
	switch last := len(earlier) - 1; {
	case appends && text != nil && last >= 0 && !earlier[last].Open && w.runsWith(earlier[last].By):
		earlier[last].Content = w.join(whole(earlier[last].Content), whole(text))
		for i := range earlier[:last] {
			earlier[i].Open = true
		}
		f.Drafts = earlier
	case appends:
		for i := range earlier {
			earlier[i].Open = true
		}
		f.Drafts = slices.Concat(earlier, []Draft{draft})
	case w.step.Unsure: // A text that was certain is probably meant to be replaced.
		f.Drafts = append(slices.DeleteFunc(earlier, func(d Draft) bool { return !d.By.Unsure }), draft)
	default:
		f.Drafts = []Draft{draft}
	}
	f.Drafts = slices.DeleteFunc(f.Drafts, func(d Draft) bool { return d.Content == nil })
	f.Changed, f.unsure = w.step, w.step.Unsure || appends && old.unsure && len(old.Drafts) > 0
	w.store(f)
	w.wrote(to)
	return f
}

// runsWith reports whether the present step runs whenever an earlier one has.
func (w *walk) runsWith(earlier *Step) bool {
	return earlier.branch.within(w.step.branch)
}

// wrote draws the consequences of a file that is more than a file.
func (w *walk) wrote(to place) {
	switch dir, base := path.Split(to.path); {
	case !to.known:
		w.doubt(ofFiles)
		if strings.Count(dir, "/") <= 2 || strings.Contains(dir, "bin/") || strings.Contains(dir, "systemd") {
			w.doubt(ofCommands, ofUnits)
		}
		if base == "authorized_keys" || dir == "/" {
			w.doubt(ofKeys)
		}
	case dir == "/etc/" && words.IsOneOf(base, "passwd group shadow"), strings.HasSuffix(dir, "/sysusers.d/"):
		w.doubt(ofAccounts)
	case base == "authorized_keys" && w.m.users[""] != nil:
		w.doubt(ofKeys)
	}
}

// forget records that a file may have been changed in a way that is not followed.
func (w *walk) forget(f File) {
	f.Drafts, f.Changed = nil, w.step
	if f.Answer == No {
		f.Fact = Fact{Unknown, w.step}
	}
	w.store(f)
	w.wrote(place{path: f.Path, known: true})
}

// blur records that a file is probably as it was, or has only gained some text.
func (w *walk) blur(name string) {
	if f := w.now().File(name); len(f.Drafts) > 0 {
		f.unsure = true
		w.store(f)
	}
}

// remove takes away a file, or a folder with all in it.
func (w *walk) remove(name string, unsure bool) {
	w.tree(name, func(f File) {
		gone := File{Fact: Fact{No, w.step}, Path: f.Path, Mode: UnknownMode, Changed: w.step}
		if (unsure || w.step.Unsure) && f.Answer != No {
			gone.Answer = Unknown
		}
		w.store(gone)
	})
}

// tree visits a file and all that the boot has put below it.
func (w *walk) tree(name string, visit func(File)) {
	if !w.afford(costOfFile) {
		return
	}
	children := w.m.children[name]
	visit(w.now().File(name))
	for _, child := range children {
		if child != name {
			w.tree(child, visit)
		}
	}
}

// setAccess changes a file's mode and owner. They are not known after a command that may not run.
func (w *walk) setAccess(f File, mode int64, owner, group string) {
	if f.Answer == No {
		return
	}
	f.Mode, f.Owner, f.Group, f.Access = mode, owner, group, w.step
	if old := w.now().File(f.Path); w.step.Unsure {
		f.Mode, f.Owner, f.Group = agreed(old.Mode, mode, UnknownMode), agreed(old.Owner, owner, ""), agreed(old.Group, group, "")
	}
	w.store(f)
}

// agreed returns the value of two that are the same, and otherwise unknown.
func agreed[T comparable](a, b, unknown T) T {
	if a == b {
		return a
	}
	return unknown
}
