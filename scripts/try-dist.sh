#!/usr/bin/env bash
# Unpacks the offline bundle and the packages in dist/, and has each do the main
# job as nobody, with no network. It needs root on linux/amd64, and installs nothing.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
(cd dist && sha256sum --check SHA256SUMS)
tar -xzf dist/*_linux_amd64_offline.tar.gz -C "$work"
for package in dist/*_amd64.deb; do
  dpkg-deb --extract "$package" "$work/packages"
done
chmod 755 "$work"

for program in "$work"/*_offline/bin/tracewarden "$work/packages/usr/bin/tracewarden"; do
  unshare --net sh -ec 'ip link set lo up; exec "$@"' sh scripts/smoke.sh "$program"
done
sed "s|=/usr/bin/tracewarden|=$work/packages/usr/bin/tracewarden|" "$work/packages/lib/systemd/system/tracewarden.service" >"$work/tracewarden.service"
systemd-analyze verify --recursive-errors no "$work/tracewarden.service"
