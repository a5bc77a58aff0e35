package guest

import (
	"path"
	"strings"

	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/words"
)

// installerRoot is where the model keeps an installer's own files.
const installerRoot = "/_installer_"

// place finds the path that a word names.
func (r *run) place(word source.Span) place {
	name, known := word.String(), word.Knowledge() == source.Known
	if !path.IsAbs(name) {
		dir := r.p.dir
		if !r.branch.within(r.p.dirBranch) || part(word, 0, 1).Knowledge() != source.Known {
			dir = unknownDir
		}
		name, known = dir+"/"+name, known && !strings.HasPrefix(dir, unknownDir)
	}
	name = clean(name)
	if r.p.inInstaller && known {
		if inner, ok := strings.CutPrefix(name+"/", "/target/"); ok {
			name = path.Join("/", inner)
		} else {
			name = installerRoot + name
		}
	}
	return place{name, word, known}
}

// each visits the files that a word names, and says whether it certainly does. Of those that a
// pattern or an unknown word stands for, only the ones that the boot has touched are seen.
func (r *run) each(word source.Span, visit func(f File, sure bool)) {
	r.eachAmong(r.m.paths, word, visit)
}

// eachAmong is [run.each] that tries a pattern or an unknown word only on some paths.
func (r *run) eachAmong(paths []string, word source.Span, visit func(f File, sure bool)) {
	to, text := r.place(word), word.String()
	isPattern := words.HasByte(to.path, "*?[")
	if to.known && !isPattern {
		visit(r.now().File(to.path), true)
		return
	}
	if paths = r.affordable(paths); len(paths) == 0 {
		return
	}
	matches := func(name string) bool { ok, _ := path.Match(to.path, name); return ok }
	if !to.known {
		// What is known of the word is how it starts and how it ends.
		start, end, isKnown := 0, len(text), word.Knowledge() == source.Known
		isPlain := func(i int) bool {
			c := text[i]
			return c != '*' && c != '?' && c != '[' && c != ']' && (isKnown || part(word, i, i+1).Knowledge() == source.Known)
		}
		for start < len(text) && isPlain(start) {
			start++
		}
		for end > 0 && isPlain(end-1) {
			end--
		}
		prefix, suffix := text[:start], strings.TrimLeft(text[end:], ".")
		if !path.IsAbs(prefix) {
			prefix = ""
		}
		matches = func(name string) bool {
			return name == to.path || strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) &&
				(len(prefix)+len(suffix) > 1 || r.afford(len(r.At.Text.Data)/64) && mentions(r.At.Text.Data, name))
		}
	}
	for _, name := range paths {
		if matches(name) {
			if f := r.now().File(name); f.Answer != No {
				visit(f, to.known || name == to.path)
			}
		}
	}
}

// affordable returns the paths if there is room to go through them, and otherwise nil.
func (w *walk) affordable(paths []string) []string {
	if !w.afford(len(paths) * costOfFile) {
		return nil
	}
	return paths
}

// mentions reports whether a text has a file's name or folder, so that a variable in it may hold the path.
func mentions(text, name string) bool {
	dir := folderOf(name)
	return words.Holds(text, path.Base(name)) || len(dir) > len("/etc") && words.Holds(text, dir)
}

// eachMentioned visits the written files that a script which is not followed may reach, and
// forgets their modes and owners if it may set any.
func (w *walk) eachMentioned(text string, visit func(File)) {
	for _, name := range w.affordable(w.m.paths) {
		if f := w.now().File(name); len(f.Drafts) > 0 && w.afford(len(text)/64) && mentions(text, name) {
			visit(f)
			if strings.Contains(text, "chmod") || strings.Contains(text, "chown") {
				w.setAccess(w.now().File(name), UnknownMode, "", "")
			}
		}
	}
}

// eachOperand visits the touched files whose paths are among the arguments, or inside one.
func (r *run) eachOperand(visit func(File)) { r.eachOperandAmong(r.m.paths, visit) }

// eachOperandAmong is [run.eachOperand] for a visitor that leaves all but some paths alone.
func (r *run) eachOperandAmong(paths []string, visit func(File)) {
	if len(paths) == 0 {
		return
	}
	for _, word := range r.Words[1:] {
		if text := word.String(); words.HasByte(text, "=@ ") {
			word = after(word, strings.LastIndexAny(text, "=@ ")+1)
		}
		if word.Start < word.End && r.mayBeTouched(word) {
			r.eachAmong(paths, word, func(f File, _ bool) {
				if r.m.files[f.Path] != nil {
					visit(f)
				}
			})
		}
	}
}

// mayBeTouched rules out most words, which are no paths at all.
func (r *run) mayBeTouched(word source.Span) bool {
	if knowledge := word.Knowledge(); knowledge != source.Known {
		return knowledge != source.Unknown
	}
	text := word.String()
	name := path.Base(text)
	// A word below a folder that is not known may name any file that ends so.
	return r.m.baseNames[name] || name[0] == '.' || r.p.inInstaller || words.HasByte(text, "*?[") || !path.IsAbs(text) && !r.knowsFolder()
}

// knowsFolder reports whether the working folder is known, and is no pattern.
func (r *run) knowsFolder() bool {
	return r.branch.within(r.p.dirBranch) && !strings.HasPrefix(r.p.dir, unknownDir) && !words.HasByte(r.p.dir, "*?[")
}

// use records that the command is given some files.
func (r *run) use() {
	if r.Program() != "visudo" { // It only checks them.
		r.eachOperandAmong(r.changedFiles, r.markUsed)
	}
}

func (r *run) markUsed(f File) {
	if f.Changed != nil {
		f.Used = r.step
		r.store(f)
	}
}

func (r *run) markTemplate(f File) {
	if f.Changed != nil {
		f.Template = true
		r.store(f)
	}
}

func (r *run) isPipedToEditor() bool {
	rest := r.At.Text.Data[r.At.End:]
	next, piped := strings.CutPrefix(strings.TrimLeft(rest[:min(len(rest), 40)], " "), "|")
	program, _, _ := strings.Cut(strings.TrimSpace(next), " ")
	return piped && words.IsOneOf(program, "sed envsubst gomplate")
}

// editOperands forgets what the files hold that the command may be given.
func (r *run) editOperands() {
	r.eachOperand(r.forget)
	for _, word := range r.Words[1:] {
		if strings.ContainsAny(word.String(), "('\"") { // A program of its own.
			r.eachMentioned(word.String(), r.forget)
		}
	}
	if last := r.Words[len(r.Words)-1]; last.Knowledge() == source.Unknown && r.Program() != "awk" {
		r.each(last, func(f File, _ bool) { r.forget(f) })
	}
	if r.Input != nil {
		r.eachMentioned(r.Input.Data, r.forget)
	}
}

// read returns all that a file holds, or nil.
func (r *run) read(word source.Span) *source.Text {
	f := r.through(r.place(word).path)
	r.markUsed(f)
	if words.IsOneOf(r.Program(), "envsubst gomplate j2 m4 tr sed") || r.Program() == "cat" && r.isPipedToEditor() {
		r.markTemplate(r.now().File(f.Path))
	}
	if f.Partial {
		return nil
	}
	return f.Content
}

// newMode is what the umask leaves of a mode.
func (r *run) newMode(mode int64) int64 {
	if r.p.umask == UnknownMode {
		return UnknownMode
	}
	return mode &^ r.p.umask
}

// writeTo writes or appends to the file that a word names. text is nil if it is not known.
func (r *run) writeTo(word source.Span, text *source.Text, appends bool) {
	to := r.place(word)
	if isDevice(strings.TrimPrefix(to.path, installerRoot)) {
		return
	}
	if !to.known && word.Knowledge() != source.Unknown {
		r.eachAmong(r.changedFiles, word, func(f File, sure bool) {
			if !sure {
				r.blur(f.Path)
			}
		})
	}
	r.write(to, text, appends, r.newMode(0o666), r.p.user)
}

func isDevice(name string) bool {
	return strings.HasPrefix(name, "/dev/") || strings.HasPrefix(name, "/proc/") || strings.HasPrefix(name, "/sys/")
}
