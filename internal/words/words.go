// Package words asks a text about several words at once.
package words

import (
	"slices"
	"strings"
)

// Mentions reports whether text holds any of the words.
func Mentions(text string, words ...string) bool {
	const several, long = 6, 256
	if len(words) >= several && len(text) >= long {
		return slices.ContainsFunc(words, NewIndex(text).Holds)
	}
	for _, word := range words {
		if Holds(text, word) {
			return true
		}
	}
	return false
}

// commonness ranks bytes by how often scripts and settings have them.
var commonness = [256]uint8{
	' ': 9, 'e': 8, 't': 7, 'a': 7, 's': 7, 'r': 7, 'o': 7, 'i': 7, 'n': 7, '\n': 6, '-': 6, '/': 6, 'c': 6, 'l': 6, 'd': 5, 'p': 5, 'm': 5, 'u': 5,
	'.': 4, ':': 4, '"': 4, 'g': 4, 'h': 4, 'f': 3, 'b': 3, 'v': 3, 'y': 3, 'k': 2, 'w': 2, '_': 2, '0': 2, '1': 2, '2': 2, 'x': 1, '$': 1, '=': 1, '\'': 1,
}

// Holds is [strings.Contains]. In a long text it looks for the word's rarest byte, and not its first.
func Holds(text, word string) bool {
	const short, mostMisses = 16, 32
	if len(text) < short || word == "" || len(word) > len(text) {
		return strings.Contains(text, word)
	}
	rarest := 0
	for i := range len(word) {
		if commonness[word[i]] < commonness[word[rarest]] {
			rarest = i
		}
	}
	for range mostMisses {
		i := strings.IndexByte(text[rarest:], word[rarest])
		if i < 0 || strings.HasPrefix(text[i:], word) {
			return i >= 0
		}
		text = text[i+1:]
	}
	return strings.Contains(text, word)
}

// EndsIn reports whether text ends in any of the words.
func EndsIn(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(text, word) })
}

// IsOneOf reports whether a word is among choices, which white space separates.
func IsOneOf(word, choices string) bool {
	isEdge := func(i int) bool { return i < 0 || i == len(choices) || choices[i] <= ' ' }
	for from := 0; word != ""; from++ {
		i := strings.IndexByte(choices[from:], word[0])
		if from += i; i < 0 || from+len(word) > len(choices) {
			break
		}
		if isEdge(from-1) && isEdge(from+len(word)) && strings.HasPrefix(choices[from:], word) {
			return !HasByte(word, " \t\n")
		}
	}
	return false
}

// HasByte is [strings.ContainsAny] for a few ASCII characters, and quicker on a short text.
func HasByte(text, chars string) bool {
	for i := range len(chars) {
		if strings.IndexByte(text, chars[i]) >= 0 {
			return true
		}
	}
	return false
}
