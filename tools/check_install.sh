#!/usr/bin/env bash
# Installs the last commit as users do, each way in a new folder, and runs the demo and a replay there.
# Usage: [PYTHON=python3.14] tools/check_install.sh [wheel] [git] [lowest] [image]
set -euo pipefail
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
git clone --quiet "$repository" source
unset PYTHONPATH VIRTUAL_ENV "${!NUMBA_@}"
TIMEFORMAT='  %R s, %U s of CPU'
"${PYTHON:-python3}" -m venv tools && tools/bin/pip install --quiet --disable-pip-version-check uv
cat >sets.tle <<'SETS'
1 90001U 26001A   26100.50000000  .00001000  00000+0  10000-3 0  9997
2 90001  53.0000 100.0000 0010000  90.0000 270.0000 15.20000000  1009
SETS

exercise() {
  echo "$1: $("$1/bin/python" --version), $(du -s --si "$1" | cut -f1)"
  time "$1/bin/orbwatch" demo --once --port 0 --log-level error | grep 'Open warnings'
  "$1/bin/orbwatch" replay sets.tle --state "$1.state" | grep '1 new'
}

# In a mount namespace of its own, where only /dev/shm can be written, as under `docker run --read-only`.
read_only() {
  unshare --map-root-user --mount sh -c '
    findmnt --list --noheadings --output TARGET | grep -v "^/dev\|^/proc\|^/sys" | xargs -n1 mount -o remount,bind,ro
    mount -t tmpfs -o size=64m tmpfs /dev/shm && cd "$PWD" && ! touch written 2>/dev/null && exec "$@"' sh "$@"
}

[ $# -gt 0 ] || set -- wheel git lowest image
for way in "$@"; do
  "${PYTHON:-python3}" -m venv "$way"
  pip=("$way/bin/pip" install --quiet --disable-pip-version-check)
  case $way in
    wheel)
      tools/bin/uv build --quiet --wheel source --out-dir dist
      "${pip[@]}" dist/*.whl
      exercise wheel ;;
    git)
      "${pip[@]}" "git+file://$work/source"
      exercise git ;;
    lowest)
      tools/bin/uv pip install --quiet --python lowest --resolution lowest-direct ./source -r source/pyproject.toml
      exercise lowest ;;
    image) (
      # The steps of deploy/Dockerfile.
      export NUMBA_CACHE_DIR=$work/home/.cache/numba "$(grep -o 'NUMBA_CPU_NAME=[^ ]*' source/deploy/Dockerfile)"
      "${pip[@]}" --no-deps --requirement source/deploy/requirements.txt
      "${pip[@]}" --no-deps ./source
      image/bin/pip check
      exercise image
      image/bin/python -m stream.process.precompile
      echo "image, read-only:"
      time read_only image/bin/orbwatch demo --once --port 0 2>&1 | grep 'Open warnings\|Compiling\|Error'
    ) ;;
    *) echo "unknown way: $way" >&2 && exit 2 ;;
  esac
  rm -rf "$way"
done
