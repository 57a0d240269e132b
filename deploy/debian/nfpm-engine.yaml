# scripts/dist.sh runs nfpm in a folder that holds what goes into the offline bundle.
name: tracewarden-engine
arch: ${ARCH}
version: ${DEB_VERSION}
version_schema: none
section: database
maintainer: ${MAINTAINER}
license: Apache-2.0
description: |-
  Embedded ClickHouse for Tracewarden
  The chDB library, which lets Tracewarden store verdicts with no server.
depends: [libc6, "tracewarden (= ${DEB_VERSION})"]
umask: 0o022
deb:
  compression: zstd
contents:
  - {src: lib/tracewarden/libchdb.so, dst: /usr/lib/tracewarden/libchdb.so}
  - {src: lib/tracewarden/LICENSE, dst: /usr/share/doc/tracewarden-engine/copyright}
  - {src: lib/tracewarden/NOTICE, dst: /usr/share/doc/tracewarden-engine/NOTICE}
