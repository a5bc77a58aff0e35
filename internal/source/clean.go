package source

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// BOM is the UTF-8 byte order mark.
const BOM = "\uFEFF"

// IsText reports whether data is UTF-8 without a NUL.
func IsText(data string) bool {
	return utf8.ValidString(data) && strings.IndexByte(data, 0) < 0
}

// Clean gives text the bytes that it has in a Unix checkout: UTF-8, with no byte
// order mark and LF line ends. It fails on data that is not text.
func Clean(data string) (string, error) {
	if order := UTF16Order(data); order != nil {
		if len(data)%2 != 0 {
			return "", errors.New("it starts as UTF-16 but has an odd number of bytes; save it as UTF-8")
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16([]byte(data[2*i : 2*i+2]))
		}
		data = string(utf16.Decode(units))
	}
	if at := FirstNonText(data); at >= 0 {
		return "", fmt.Errorf("line %d holds the byte 0x%02X, which is not UTF-8 text; save it as UTF-8",
			strings.Count(data[:at], "\n")+1, data[at])
	}
	return unixText(data), nil
}

func unixText(data string) string {
	return strings.ReplaceAll(strings.TrimPrefix(data, BOM), "\r\n", "\n")
}

// UTF16Order returns the byte order that a UTF-16 mark at the start of data
// announces, or nil if there is none.
func UTF16Order(data string) binary.ByteOrder {
	switch {
	case strings.HasPrefix(data, "\xff\xfe"):
		return binary.LittleEndian
	case strings.HasPrefix(data, "\xfe\xff"):
		return binary.BigEndian
	}
	return nil
}

// FirstNonText returns the offset of the first NUL or invalid UTF-8, or -1.
func FirstNonText(data string) int {
	if IsText(data) {
		return -1
	}
	for i, r := range data {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(data[i:], "\uFFFD") {
			return i
		}
	}
	return -1
}
