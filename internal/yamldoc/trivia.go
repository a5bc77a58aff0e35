package yamldoc

import "strings"

// Trivia is what a person wrote around a value, and cloud-init does not see.
type Trivia struct {
	// Head, Line and Foot are the comments above, beside and below, with their "#".
	// Those above an entry of a map are on its key.
	Head, Line, Foot string
}

func (n *Node) trivia() Trivia {
	if n == nil || n.Trivia == nil {
		return Trivia{}
	}
	return *n.Trivia
}

// annotate adds comments to a node that is still being built.
func (n *Node) annotate(more Trivia) {
	if more != (Trivia{}) {
		old := n.trivia()
		n.Trivia = &Trivia{joinComments(old.Head, more.Head), joinComments(old.Line, more.Line), joinComments(old.Foot, more.Foot)}
	}
}

func joinComments(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n" + b
}

// commentLines splits text into lines that can only be read as comments.
func commentLines(text string) []string {
	if text == "" {
		return nil
	}
	var lines []string
	for line := range strings.FieldsFuncSeq(strings.ToValidUTF8(text, "\uFFFD"), needsEscape) {
		if line = strings.Trim(line, " \t"); strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		} else if line != "" {
			lines = append(lines, "# "+line)
		}
	}
	return lines
}
