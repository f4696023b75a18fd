module github.com/gcgate/gcgate

go 1.27.0

// pre-commit runs "go install ./...", which should install gcgate alone.
ignore (
	./bench
	./internal/gc/tables/generate
)

require (
	github.com/google/pprof v0.0.0-20261213200306-ca7c90aa472b
	github.com/pelletier/go-toml/v2 v2.4.3
	github.com/rogpeppe/go-internal v1.16.0
	github.com/santhosh-tekuri/jsonschema/v6 v6.0.3
	go.yaml.in/yaml/v3 v3.0.6
	golang.org/x/arch v0.34.0
	golang.org/x/mod v0.44.0
	golang.org/x/perf v0.0.0-20260929162123-406019bb8b68
	golang.org/x/sync v0.25.0
	golang.org/x/sys v0.51.0
	golang.org/x/term v0.49.0
	golang.org/x/tools v0.54.0
)

require (
	github.com/aclements/go-moremath v0.0.0-20210112150236-f10218a38794 // indirect
	golang.org/x/text v0.45.0 // indirect
)
