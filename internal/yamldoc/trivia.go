package yamldoc

// Trivia is what a person wrote around a value, and cloud-init does not see.
type Trivia struct {
	// Head, Line and Foot are the comments above, beside and below, with their "#".
	Head, Line, Foot string
}
