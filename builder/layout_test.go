package builder_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/userdata/userdata/builder"
)

func layOut(t *testing.T, manifest string, opts builder.Options) (paths []string, files []builder.File) {
	t.Helper()
	dir := writeManifest(t, "version: 1\n"+manifest)
	m, _, _ := builder.Load(dir, opts)
	files, err := m.Files(mustBuild(t, dir, opts))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return paths, files
}

func TestLayoutPaths(t *testing.T) {
	const one, fleet = "name: a\nparts: [cloud_config: {}]\n", "for_each: [a]\nparts: [cloud_config: {}]\nnetwork_config: {config: disabled}\n"
	for _, c := range []struct {
		layout   builder.Layout
		manifest string
		want     []string
	}{
		{builder.LayoutSeed, one, []string{"user-data", "meta-data"}},
		{builder.LayoutSeed, fleet, []string{"a/user-data", "a/meta-data", "a/network-config"}},
		{builder.LayoutISO, one, []string{""}},
		{builder.LayoutISO, fleet, []string{"a.iso"}},
		{builder.LayoutProxmox, one, []string{"a-user.yaml"}},
	} {
		if got, _ := layOut(t, c.manifest, builder.Options{Layout: c.layout}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.layout, got, c.want)
		}
	}
}

func TestInstanceIDFollowsMeaning(t *testing.T) {
	metaData := func(manifest string, encoding builder.Encoding) []byte {
		_, files := layOut(t, manifest, builder.Options{Layout: builder.LayoutSeed, Encoding: encoding})
		return files[1].Data
	}
	const script = `script: "#!/bin/sh\ntrue\n"`
	const base = `parts: [cloud_config: {hostname: a, package_update: true, write_files: [{path: /a, content: x}]}, ` + script + `]`
	// A new value here would provision every user's machines again.
	want := []byte("instance-id: iid-fdb29a39bf6fe61ea366\nlocal-hostname: a\n")
	for _, respelt := range []string{
		base,
		`parts: [cloud_config: {package_update: yes}, cloud_config: {write_files: [{content: eA==, encoding: b64, path: "/a"}], hostname: 'a'}, ` + script + `] # same`,
	} {
		for _, encoding := range []builder.Encoding{{}, {Format: builder.FormatCloudConfig, Gzip: new(true)}} {
			if got := metaData(respelt, encoding); !bytes.Equal(got, want) {
				t.Errorf("%s gave\n%s", respelt, got)
			}
		}
	}
	for _, edited := range []string{
		string(bytes.Replace([]byte(base), []byte("content: x"), []byte("content: 'x '"), 1)),
		string(bytes.Replace([]byte(base), []byte(`true\n`), []byte(`false\n`), 1)),
		base + "\nnetwork_config: {config: disabled}",
	} {
		if bytes.Equal(metaData(edited, builder.Encoding{}), want) {
			t.Errorf("%s kept the id", edited)
		}
	}
}
