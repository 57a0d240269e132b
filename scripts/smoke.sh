#!/usr/bin/env bash
# Usage: scripts/smoke.sh PROGRAM
# Has an installed tracewarden do its main job (check, serve, send, sql) in an
# empty home folder. Started by root, it runs the program as nobody.
set -euo pipefail
program=$(realpath "${1:?give the path of a tracewarden}")
checkout=$(dirname "$0")/..

home=$(mktemp -d)
server=
trap '[ -z "$server" ] || { kill "$server" && wait "$server"; } || true; rm -rf "$home"' EXIT
cp "$checkout/examples/policy.yaml" "$checkout"/testdata/captures/strands/{clean,forbidden}.otlp.jsonl.gz "$home"
cd "$home"

# Of the caller's settings, only npm's pass.
tracewarden=(env -i "HOME=$home" "PATH=$PATH")
for name in "${!npm_config_@}" "${!NPM_CONFIG_@}"; do
  tracewarden+=("$name=${!name}")
done
if [ "$(id -u)" = 0 ]; then
  chown -R 65534:65534 .
  tracewarden+=(setpriv --reuid 65534 --regid 65534 --clear-groups)
fi
tracewarden+=("$program")

fail() {
  echo "smoke: $1" >&2
  cat serve.log >&2
  exit 1
}
await() {
  local deadline=$((SECONDS + 300))
  until "${@:2}"; do
    kill -0 "$server" || fail "$1: serve exited"
    ((SECONDS < deadline)) || fail "$1"
    sleep 0.5
  done
}
is_stored() { [ "$("${tracewarden[@]}" sql "SELECT rule FROM violations")" = no-deletes ]; }

: >serve.log
status=0
"${tracewarden[@]}" check --rules policy.yaml ./*.gz >check.log || status=$?
[ $status = 1 ] || fail "check exited with $status"
grep -q no-deletes check.log || fail "check missed the violation"

"${tracewarden[@]}" serve --rules policy.yaml --otlp-grpc 127.0.0.1:0 --otlp-http 127.0.0.1:0 --http 127.0.0.1:0 >serve.log 2>&1 &
server=$!
await "serve did not start" grep -q 'OTLP HTTP' serve.log
"${tracewarden[@]}" send --endpoint "$(awk '/OTLP gRPC/ {print $3}' serve.log)" ./*.gz
await "sql did not find the violation" is_stored
kill "$server"
wait "$server" || fail "serve did not stop cleanly"
server=
is_stored || fail "sql did not find the violation with serve stopped"

if grep -q '^Fetching' serve.log; then engine="that it fetched"; else engine="installed with it"; fi
echo "$("${tracewarden[@]}" --version) works as $(stat -c %U .local), on an engine $engine."
