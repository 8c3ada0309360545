#!/bin/sh
# Installs those of the named Debian packages that are missing, saying so first. Does nothing on other systems.
set -eu

command -v dpkg-query >/dev/null && command -v apt-get >/dev/null || exit 0

# A renamed package, such as libglib2.0-0t64, provides its old name.
present=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | grep '^installed ' | tr ' ,' '\n\n')
missing=
for package in "$@"; do
    printf '%s\n' "$present" | grep -Fxq "$package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

give_up() {
    echo "Could not install them. As root, run: apt-get update && apt-get install$missing" >&2
    exit 1
}

sudo=
[ "$(id -u)" -eq 0 ] || sudo=sudo
echo "mmaviz needs these system packages, and will now install them with ${sudo:+sudo }apt-get:$missing"
[ -z "$sudo" ] || command -v sudo >/dev/null || give_up
# One unreachable source fails the update, though the others may have all that is needed.
$sudo apt-get update -qq || true
# shellcheck disable=SC2086  # one word for each package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing || give_up
