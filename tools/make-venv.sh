#!/bin/sh
# Usage: make-venv.sh FOLDER [PYTHON]. Without PYTHON, takes the first one on the PATH that is new enough.
set -eu

folder=$1
shift
[ $# -gt 0 ] || set -- python3 python3.15 python

for python in "$@"; do
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null || continue
    # Debian and Ubuntu ship Python without the part that puts pip into a new environment.
    if ! "$python" -c 'import ensurepip' 2>/dev/null; then
        package=$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')
        sh "$(dirname "$0")/system-packages.sh" "$package"
    fi
    echo "Creating $folder with $("$python" --version)."
    exec "$python" -m venv "$folder"
done

echo "mmaviz needs Python 3.15 or newer. Install it, or name it: make PYTHON=/path/to/python3" >&2
exit 1
