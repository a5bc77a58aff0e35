package schema

import "sync"

// Autoinstall returns the built-in schema of what stands under the autoinstall
// key, for Ubuntu's installer. It differs from the installer's own in two ways:
// it also reports unknown keys that the installer ignores, and it leaves to the
// caller that "version" must be present.
func Autoinstall() *Schema { return autoinstall() }

var autoinstall = sync.OnceValue(func() *Schema { return builtIn("autoinstall") })
