version: 2
project_name: rmqsniff

before:
  hooks:
    - go build "-ldflags=-X main.releaseVersion={{ .Version }}" -o build/rmqsniff ./cmd/rmqsniff
    - rm -rf build/man
    - build/rmqsniff man build/man
    - gzip -9nfr build/man
    - mkdir -p build/completions
    - sh -c 'for shell in bash zsh fish powershell; do build/rmqsniff completion $shell >build/completions/rmqsniff.$shell; done'

builds:
  - main: ./cmd/rmqsniff
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.releaseVersion={{ .Version }} -X main.releaseCommit={{ slice .FullCommit 0 12 }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    format_overrides:
      - { goos: windows, formats: [zip] }
    files:
      - LICENSE
      - README*
      - CHANGELOG.md
      - SECURITY.md
      - docs
      - { src: deploy/*.service }
      - { src: deploy/clickhouse/*.sql }
      - { src: deploy/prometheus/alerts.yml }
      - { src: deploy/grafana/dashboard.json }
      - { src: deploy/kubernetes/*.yaml }
      - { src: build/man/*, dst: man, strip_parent: true }
      - { src: build/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb, rpm]
    description: Terminal analyzer for Apache RocketMQ's traffic
    maintainer: The rmqsniff project
    license: Apache-2.0
    section: net
    contents:
      - { src: build/man/*, dst: /usr/share/man/man1/ }
      - { src: build/completions/rmqsniff.bash, dst: /usr/share/bash-completion/completions/rmqsniff }
      - { src: build/completions/rmqsniff.fish, dst: /usr/share/fish/vendor_completions.d/rmqsniff.fish }
      - { src: build/completions/rmqsniff.zsh, dst: /usr/share/zsh/vendor-completions/_rmqsniff, packager: deb }
      - { src: build/completions/rmqsniff.zsh, dst: /usr/share/zsh/site-functions/_rmqsniff, packager: rpm }
      - { src: deploy/*.service, dst: /usr/lib/systemd/system/ }
      - { src: deploy/prometheus/alerts.yml, dst: /usr/share/rmqsniff/prometheus/alerts.yml }
      - { src: deploy/grafana/dashboard.json, dst: /usr/share/rmqsniff/grafana/dashboard.json }
      - { src: deploy/clickhouse/*.sql, dst: /usr/share/rmqsniff/clickhouse/ }
      - { src: docs/*.md, dst: /usr/share/doc/rmqsniff/ }
      - { src: SECURITY.md, dst: /usr/share/doc/rmqsniff/SECURITY.md }
      - { src: LICENSE, dst: /usr/share/doc/rmqsniff/copyright }

checksum:
  name_template: checksums.txt
