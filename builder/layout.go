package builder

// File is one output of a build.
type File struct {
	// Path is slash-separated and relative to the output folder. It is empty if
	// the layout makes a single file, which the caller names.
	Path string
	Data []byte
}

// Files arranges built hosts in the manifest's layout.
func (m *Manifest) Files(hosts []Host) []File {
	files := make([]File, len(hosts))
	for i, host := range hosts {
		files[i].Data = host.UserData
		if m.source.Fleet {
			files[i].Path = host.Name + ".userdata"
		}
	}
	return files
}
