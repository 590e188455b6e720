#!/usr/bin/env bash
# Gradescope runs this once, as root, while it builds the autograder's image.
set -euo pipefail
root="${AUTOGRADER_ROOT:-/autograder}"

if python3 -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    python3 -m venv "$root/venv"
else
    # The image's own Python is too old, or cannot make environments. uv fetches one that can.
    apt-get update
    apt-get install -y python3-venv
    python3 -m venv "$root/uv"
    "$root/uv/bin/pip" install uv
    UV_PYTHON_INSTALL_DIR="$root/python" "$root/uv/bin/uv" venv --seed --managed-python \
        --python 3.12 "$root/venv"
fi

python="$root/venv/bin/python"
"$python" -m pip install --quiet -r "$root/source/requirements.txt"
libraries="$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"
cp -R "$root/source/flexreg_lab" "$libraries/"
"$python" -m compileall -q "$libraries/flexreg_lab"
