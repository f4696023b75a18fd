name: gcgate
description: Fail when the Go compiler stops inlining, keeps a bounds check or allocates where a policy forbids it
branding:
  icon: zap
  color: blue

inputs:
  packages:
    description: Package patterns, separated by white space; by default all packages in and below working-directory
    default: ""
  flags:
    description: More flags for gcgate check, separated by white space, such as -test -tags=purego
    default: ""
  policy:
    description: The policy file, relative to working-directory; by default every gcgate.toml
    default: ""
  working-directory:
    description: The folder to check in, relative to the workspace
    default: .
  sarif:
    description: A file to which SARIF is also written, relative to the workspace
    default: ""

runs:
  using: composite
  steps:
    - name: Build gcgate
      shell: bash
      run: |
        if ! command -v go >/dev/null; then
          echo "::error::gcgate needs the go command: run actions/setup-go first"
          exit 2
        fi
        # The job's Go settings describe its own build, which may be for another machine or
        # by Go 1.26. gcgate needs 1.27, which the go command fetches for this step if need be.
        # No value here is empty, since "go env -w" would show through that.
        goos=$(GOTOOLCHAIN=local go env GOHOSTOS)
        goarch=$(GOTOOLCHAIN=local go env GOHOSTARCH)
        GOTOOLCHAIN=auto GOWORK=off GOFLAGS=-buildvcs=false GOOS="$goos" GOARCH="$goarch" \
          GOAMD64=v1 GOARM64=v8.0 GOARM=7 GO386=sse2 GOPPC64=power8 GORISCV64=rva20u64 \
          GOEXPERIMENT=, GOFIPS140=off CGO_ENABLED=0 \
          go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/gcgate/" ./cmd/gcgate
        echo "$RUNNER_TEMP/gcgate" >>"$GITHUB_PATH"

    - name: Check
      shell: bash
      # Inputs go through the environment, so that none is ever read as shell code.
      env:
        INPUT_PACKAGES: ${{ inputs.packages }}
        INPUT_FLAGS: ${{ inputs.flags }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_SARIF: ${{ inputs.sarif }}
      run: |
        # Splits into words without expanding them; read returns 1 at the end of its input.
        read -r -d '' -a words <<<"$INPUT_FLAGS $INPUT_PACKAGES" || true
        check() {
          "$RUNNER_TEMP/gcgate/gcgate" check -format="$1" -C="$INPUT_DIRECTORY" -policy="$INPUT_POLICY" "${words[@]}"
        }

        status=0
        check github || status=$?
        if [ "$status" -gt 1 ]; then
          printf '### gcgate could not check\n\nThe log of the job says why.\n' >>"$GITHUB_STEP_SUMMARY"
          exit "$status"
        fi
        # These compile nothing: the facts are in the build cache by now.
        check markdown >>"$GITHUB_STEP_SUMMARY" || [ $? -eq "$status" ]
        if [ -n "$INPUT_SARIF" ]; then
          check sarif >"$INPUT_SARIF" || [ $? -eq "$status" ]
        fi
        exit "$status"
