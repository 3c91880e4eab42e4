# docs/guide/install.md says how to build the archives.
version: 2
project_name: nadir

before:
  hooks:
    - .ci/extras build

builds:
  - main: ./cmd/nadir
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - CHANGELOG.md
      - LICENSE
      - docs
      - examples
      - src: build/NOTICES.txt
        strip_parent: true
      - src: build/completions/*
        dst: completions
        strip_parent: true

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  disable: true # the project has no address to publish to
