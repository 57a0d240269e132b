#!/usr/bin/env bash
# Usage: scripts/fetch-engine.sh FOLDER
# Puts the embedded ClickHouse for linux/amd64 and its licence in FOLDER, with npm.
set -euo pipefail

# The version and the digest are those that the program itself would fetch.
pins="$(dirname "$0")/../internal/chdb/platform.go"
version=$(sed -n 's/^const libraryVersion = "\(.*\)"/\1/p' "$pins")
read -r package digest < <(sed -n 's|.*"linux/amd64": *{"\([^"]*\)", [0-9]*, "\([0-9a-f]*\)"}.*|\1 \2|p' "$pins")
# The library's package has no licence file. Its parent, from the same makers, does.
parent=chdb@3.4.0

mkdir -p "${1:?give a folder}"
cd "$1"
extract() {
  local archive
  archive=$(npm pack --silent --ignore-scripts "$1")
  tar -xzf "$archive" --no-same-owner --strip-components 1 "package/$2"
  rm "$archive"
}
extract "$package@$version" libchdb.so
extract "$parent" LICENSE
echo "$digest  libchdb.so" | sha256sum --check --quiet

cat >NOTICE <<END
libchdb.so is chDB (https://github.com/chdb-io/chdb), a build of ClickHouse
(https://github.com/ClickHouse/ClickHouse). It is unchanged from the npm package
$package@$version, and is under the Apache License 2.0.

ClickHouse contains other projects' code. The library carries their licences,
in the table system.licenses.
END
