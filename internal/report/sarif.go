package report

import (
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/userdata/userdata/diag"
	"github.com/userdata/userdata/internal/rules"
)

// The part of SARIF 2.1.0 that code scanning reads.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID    string    `json:"id"`
		Short sarifText `json:"shortDescription,omitzero"`
		Full  sarifText `json:"fullDescription,omitzero"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		RuleIndex int             `json:"ruleIndex"`
		Level     diag.Severity   `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region,omitzero"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		Line   int `json:"startLine"`
		Column int `json:"startColumn,omitzero"`
	}
)

func writeSARIF(w io.Writer, list diag.List, version string) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	used := []sarifRule{}
	for _, d := range list {
		index := slices.IndexFunc(used, func(r sarifRule) bool { return r.ID == d.Rule })
		if index < 0 {
			rule, _ := rules.Find(d.Rule)
			index, used = len(used), append(used, sarifRule{d.Rule, sarifText{rule.Summary()}, sarifText{rule.Explanation}})
		}
		var at sarifLocation
		at.Physical.Artifact.URI = fileURI(d.File)
		at.Physical.Region = sarifRegion{d.Line, d.Column}
		run.Results = append(run.Results, sarifResult{d.Rule, index, d.Severity, sarifText{withHint(d)}, []sarifLocation{at}})
	}
	run.Tool.Driver = sarifDriver{"userdata", version, used}
	return WriteJSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func fileURI(path string) string {
	uri := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
