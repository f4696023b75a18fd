- id: gcgate
  name: gcgate
  description: Check the Go compiler's decisions against gcgate.toml and directives
  # No language_version: that Go would also compile the code that is checked. Building
  # gcgate takes Go 1.27, which a Go 1.26 on PATH fetches for that, unless GOTOOLCHAIN forbids it.
  language: golang
  entry: gcgate check
  # Any change can alter the verdict on another package: a callee, go.mod, a deleted file.
  pass_filenames: false
  always_run: true
  # Otherwise it runs at every installed stage, such as commit-msg and post-commit too.
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
