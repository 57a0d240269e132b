#!/usr/bin/env bash
# Writes the release files to dist/. Run it as `make dist`, which sets the variables.
set -euo pipefail
cd "$(dirname "$0")/.."
: "${VERSION:?}" "${PLATFORMS:?}" "${NFPM:?}" "${GO:?}"
read -ra build_flags <<<"${DIST_FLAGS-}"

export CGO_ENABLED=0
umask 022
dist=$PWD/dist
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf "$dist"
mkdir "$dist"

# A Debian version starts with a digit. A commit with no tag sorts by its time, below any release.
if [[ $VERSION =~ ^v?[0-9]+\. ]]; then
  DEB_VERSION=${VERSION#v}
  DEB_VERSION=$(sed -E 's/-(alpha|beta|rc)/~\1/' <<<"$DEB_VERSION")
else
  DEB_VERSION=0.0.0~$(TZ=UTC git log -1 --format=%cd --date=format-local:%Y%m%d%H%M%S).$VERSION
fi
export DEB_VERSION=${DEB_VERSION//-/+}
export MAINTAINER=${MAINTAINER:-Tracewarden}

# What every platform's archive holds.
common=$work/common
mkdir -p "$common/completions"
git ls-files -z LICENSE README.md docs deploy examples | tar --null -T - -cf - | tar -xf - --no-same-owner -C "$common"
cp rules/packs/default.yaml "$common/examples/default-policy.yaml"
"$GO" build -o "$work/tracewarden" ./cmd/tracewarden
for shell in bash zsh fish; do
  "$work/tracewarden" completion $shell >"$common/completions/tracewarden.$shell"
done

# The licences and notices of Go and of each module that is linked in.
licences() {
  {
    echo "Go $("$GO" env GOROOT)"
    "$GO" list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/tracewarden | sort -u
  } | while read -r module folder; do
    find "$folder/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | sort | while read -r file; do
      printf '\n==== %s: %s\n\n' "$module" "${file##*/}"
      cat "$file"
    done
  done
}

archive() { tar -C "$work" --owner 0 --group 0 --numeric-owner -czf "$dist/$1.tar.gz" "$1"; }
package() { (cd "$work/$1" && ARCH=$arch "$NFPM" package --packager deb --config "deploy/debian/$2" --target "$dist/"); }

for platform in $PLATFORMS; do
  os=${platform%/*} arch=${platform#*/}
  name=tracewarden_${VERSION#v}_${os}_$arch
  echo "Building $name"
  cp -R "$common" "$work/$name"
  GOOS=$os GOARCH=$arch "$GO" build "${build_flags[@]}" -ldflags "-s -w -X main.version=$VERSION" -o "$work/$name/bin/tracewarden" ./cmd/tracewarden
  GOOS=$os GOARCH=$arch licences >"$work/$name/THIRD-PARTY-LICENSES"
  archive "$name"
  if [ "$os" = linux ]; then
    package "$name" nfpm.yaml
  fi
  # The engine has a pinned digest on this platform alone.
  if [ "$platform" = linux/amd64 ]; then
    mv "$work/$name" "$work/${name}_offline"
    scripts/fetch-engine.sh "$work/${name}_offline/lib/tracewarden"
    archive "${name}_offline"
    package "${name}_offline" nfpm-engine.yaml
  fi
done

cd "$dist"
sha256sum -- * >"$work/SHA256SUMS"
mv "$work/SHA256SUMS" .
ls -lh
