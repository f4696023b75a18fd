// Package integrations tests the files at the top of the repository that other
// tools read: the GitHub Action, the pre-commit hook and the JSON Schema.
// Nothing imports it, so users never download the libraries that these tests need.
package integrations
