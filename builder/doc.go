// Package builder makes and checks cloud-init user-data.
//
// [Load] reads a manifest and [Manifest.Build] gives the user-data of each host.
// [Encode] does the same for parts that a program already holds, and [Decode]
// takes user-data apart again. [Validate] checks user-data that exists.
//
// Faults in the input come back as a [diag.List], all at once and with secrets
// masked. An error means that the options were wrong or the work could not be
// done. Equal input gives equal bytes.
package builder
