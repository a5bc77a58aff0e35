package check

import (
	"cmp"
	"slices"
	"sync"

	"github.com/userdata/userdata/internal/cloudinit/document"
	"github.com/userdata/userdata/internal/guest"
	"github.com/userdata/userdata/internal/lint/script"
	"github.com/userdata/userdata/internal/parallel"
	"github.com/userdata/userdata/internal/source"
	"github.com/userdata/userdata/internal/words"
	"github.com/userdata/userdata/internal/yamldoc"
	"github.com/userdata/userdata/schema"
)

// Options say what the user-data is checked against.
type Options struct {
	Schema *schema.Schema
	Target schema.Target
	// Image is what the machine holds before the boot. In an [Input] it is never
	// nil: [guest.AnyImage] stands in.
	Image *guest.Image
	// Platform is where the machine runs, such as "proxmox", or "" if that is not known.
	Platform string
	// Built marks user-data from a manifest, which promises that scripts run
	// before runcmd.
	Built bool
	// Lane is that of the task which is checking, and may be nil. See [Pause].
	Lane *parallel.Lane
}

// IsWindows reports whether cloudbase-init, and not cloud-init, reads the user-data.
func (o Options) IsWindows() bool { return o.Image != nil && o.Image.Family == guest.Windows }

// Input is what the rules look at. They share it, and none may change it.
type Input struct {
	Options
	Doc *document.Document
	// Config is what cloud-init ends up with. It is nil if there is none.
	Config *yamldoc.Node
	// Incomplete is set if whole settings may be missing from Config.
	Incomplete bool
	// Files is write_files. Content that an unknown encoding hides is nil.
	Files   []document.File
	Scripts []*script.Script
	Users   guest.Users
	// Machine is the boot, step by step. It is worked out on first use.
	Machine func() *guest.Machine
	// open holds the top-level keys under which a value is wholly unknown.
	open []string
}

// NewInput prepares a document for the rules. installed is what an installer has
// done to the machine before its first boot.
func NewInput(doc *document.Document, opts Options, installed guest.Installed) *Input {
	config := doc.Merged.Config
	opts.Image = cmp.Or(opts.Image, guest.AnyImage())
	in := &Input{Options: opts, Doc: doc, Config: config, Incomplete: doc.Incomplete, Files: knownFiles(config)}
	for _, p := range config.Map() {
		if HoldsUnknown(p.Value) {
			in.open = append(in.open, p.Key.Text)
		}
	}
	in.Incomplete = in.Incomplete || holds(config, HasUnknownKey)
	in.Scripts = script.Find(doc, in.Files)
	usualName := opts.Image.DefaultUser.Name
	if opts.Platform == "azure" { // It names the default user after the VM's administrator.
		usualName = ""
	}
	in.Users = guest.ReadUsers(config, opts.Target, usualName)
	in.Machine = sync.OnceValue(func() *guest.Machine {
		return guest.Follow(guest.Boot{
			Image: in.Image, Platform: in.Platform, Installed: installed, Config: config, Files: in.Files, Users: in.Users,
			Scripts: script.OfBoot(doc, in.Scripts), Shell: script.Follower(in.Scripts), MayHide: in.MayHide,
		})
	})
	return in
}

// knownFiles takes an unknown switch to be on, which gives the rules least to say.
func knownFiles(config *yamldoc.Node) []document.File {
	files := document.Files(config)
	for i := range files {
		f := &files[i]
		f.Deferred = f.Deferred || HasUnknownKey(f.Entry) || isUnknown(f.Entry.Get("defer"))
		f.Append = f.Append || HasUnknownKey(f.Entry) || isUnknown(f.Entry.Get("append"))
		if !IsKnown(f.Entry.Get("encoding")) || (f.Base64 || f.Gzip) && !IsKnown(f.Entry.Get("content")) {
			f.Content, f.Err = nil, nil
		}
	}
	return files
}

// MayHide reports whether there may be more under one of some top-level keys than
// can be seen. A rule asks before it concludes anything from what they lack.
func (in *Input) MayHide(keys ...string) bool {
	return in.Incomplete || slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(in.open, key) })
}

// IsKnown reports whether a scalar is free of placeholders.
func IsKnown(n *yamldoc.Node) bool { return n.Knowledge() == source.Known }

// HoldsUnknown reports whether a value, or a key or value inside it, is unknown.
func HoldsUnknown(n *yamldoc.Node) bool {
	return holds(n, func(n *yamldoc.Node) bool { return isUnknown(n) || HasUnknownKey(n) })
}

func isUnknown(n *yamldoc.Node) bool { return n.Knowledge() == source.Unknown }

// HasUnknownKey reports whether a map may have a key that it seems to lack.
func HasUnknownKey(n *yamldoc.Node) bool {
	return slices.ContainsFunc(n.Map(), func(p yamldoc.Pair) bool { return !IsKnown(p.Key) })
}

func holds(n *yamldoc.Node, match func(*yamldoc.Node) bool) bool {
	return match(n) || slices.ContainsFunc(n.List(), func(item *yamldoc.Node) bool { return holds(item, match) }) ||
		slices.ContainsFunc(n.Map(), func(p yamldoc.Pair) bool { return holds(p.Value, match) })
}

// IsTemplate reports whether text still holds an expression that nothing fills in,
// which has a rule of its own and hides what the value was meant to be.
func IsTemplate(text string) bool { return words.Mentions(text, "${", "{{") }

// IsOneOf is [words.IsOneOf], for rules, in which words is often a command's.
func IsOneOf(word, choices string) bool { return words.IsOneOf(word, choices) }
