# scripts/dist.sh runs nfpm in a folder that holds what goes into an archive.
name: tracewarden
arch: ${ARCH}
version: ${DEB_VERSION}
version_schema: none
section: net
maintainer: ${MAINTAINER}
license: Apache-2.0
description: |-
  OpenTelemetry collector that judges AI agents
  It rebuilds what each agent did and scores that against a policy.
  Verdicts go to ClickHouse, and metrics to Prometheus.
depends: [libc6, passwd, procps]
recommends: [ca-certificates]
suggests: [tracewarden-engine]
umask: 0o022
contents:
  - {src: bin/tracewarden, dst: /usr/bin/tracewarden}
  - {src: deploy/systemd/tracewarden.service, dst: /lib/systemd/system/tracewarden.service}
  # It may hold secrets. systemd reads it as root.
  - {src: deploy/systemd/tracewarden.env, dst: /etc/default/tracewarden, type: config|noreplace, file_info: {mode: 0o600}}
  - {src: examples/default-policy.yaml, dst: /etc/tracewarden/rules/policy.yaml, type: config|noreplace}
  - {src: completions/tracewarden.bash, dst: /usr/share/bash-completion/completions/tracewarden}
  - {src: completions/tracewarden.zsh, dst: /usr/share/zsh/vendor-completions/_tracewarden}
  - {src: completions/tracewarden.fish, dst: /usr/share/fish/vendor_completions.d/tracewarden.fish}
  - {src: LICENSE, dst: /usr/share/doc/tracewarden/copyright}
  - {src: THIRD-PARTY-LICENSES, dst: /usr/share/doc/tracewarden/THIRD-PARTY-LICENSES}
  - {src: README.md, dst: /usr/share/doc/tracewarden/README.md}
  - {src: docs, dst: /usr/share/doc/tracewarden/docs, type: tree}
  - {src: examples, dst: /usr/share/doc/tracewarden/examples, type: tree}
  - {src: deploy, dst: /usr/share/doc/tracewarden/deploy, type: tree}
scripts:
  postinstall: deploy/debian/postinst
  preremove: deploy/debian/prerm
  postremove: deploy/debian/postrm
