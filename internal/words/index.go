package words

// An Index spares a text most searches for words that it lacks. It pays from about
// three words on.
type Index struct {
	text string
	// triples is set at the hash of every three bytes in a row.
	triples [1 << hashBits]bool
}

// NewIndex reads a text once.
func NewIndex(text string) *Index {
	x := &Index{text: text}
	x.fill()
	return x
}

// fill is apart from [NewIndex] so that an index can lie on its maker's stack.
func (x *Index) fill() {
	var last uint32
	for _, c := range []byte(x.text) {
		last = last<<8 | uint32(c)
		x.triples[hashTriple(last)] = true
	}
}

const hashBits = 11

// hashTriple ignores the highest of four bytes.
func hashTriple(bytes uint32) uint32 { return bytes << 8 * 2654435761 >> (32 - hashBits) }

// MayHold is false only for a word that the text lacks.
func (x *Index) MayHold(word string) bool {
	var last uint32
	for i, c := range []byte(word) {
		last = last<<8 | uint32(c)
		if i >= 2 && !x.triples[hashTriple(last)] {
			return false
		}
	}
	return true
}

// Holds reports whether the text holds a word.
func (x *Index) Holds(word string) bool { return x.MayHold(word) && Holds(x.text, word) }
