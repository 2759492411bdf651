# What `run` and the scripts beside this file share: installing packages, and building.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build/release
venv=$root/build/venv
as_root=()
((EUID == 0)) || as_root=(sudo)
libraries=(libtbb-dev libhwy-dev libfmt-dev libtiff-dev libpng-dev libjpeg-dev zlib1g-dev libpugixml-dev
  nlohmann-json3-dev libtomlplusplus-dev libcli11-dev opencl-c-headers libnanoflann-dev libgdcm-dev libnifti2-dev
  libkissfft-dev libisal-dev)

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2; return 1; }
}

need_packages() {
  command -v dpkg-query >/dev/null || return 0  # Elsewhere, CMake names what is missing.
  local missing=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  quietly "${as_root[@]}" apt-get update
  quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
}

need_libraries() { need_packages g++ cmake ninja-build "${libraries[@]}" "$@"; }

# apt_in FOLDER ARGS: apt-get with its lists and downloads in a folder, and nothing installed. It needs no root.
apt_in() {
  mkdir -p "$1"/{lists,archives}/partial
  quietly apt-get -o Dir::State="$1" -o Dir::State::status=/dev/null -o Dir::Cache="$1" -o Debug::NoLocking=1 \
    -o APT::Sandbox::User="$(id -un)" -c "$root/tools/no_hooks.conf" -y "${@:2}"
}

# Installs requirements/NAME.txt, unless that very list is installed.
need_python() {
  need_packages python3-dev python3-venv ca-certificates
  [[ -x $venv/bin/pip ]] || quietly "${VOXTIDE_PYTHON:-/usr/bin/python3}" -m venv "$venv"
  local name
  for name in "$@"; do
    cmp -s "$root/requirements/$name.txt" "$venv/$name.txt" && continue
    echo "Installing the Python packages in requirements/$name.txt" >&2
    quietly "$venv/bin/pip" install -r "$root/requirements/$name.txt"
    cp "$root/requirements/$name.txt" "$venv/"
  done
}

# compile FOLDER TARGET [CMAKE OPTIONS]
compile() {
  local folder=$1 target=$2
  shift 2
  mkdir -p "$folder"
  (
    flock 9
    if [[ ! -f $folder/build.ninja ]] || (($#)); then
      [[ -f $folder/build.ninja ]] || echo "Building voxtide, which takes a few minutes the first time" >&2
      quietly cmake -S "$root" -B "$folder" -G Ninja "$@"
    fi
    if [[ -t 2 ]]; then
      ninja -C "$folder" -j "$(nproc)" "$target" >&2
    else
      quietly ninja -C "$folder" -j "$(nproc)" "$target"
    fi
  ) 9>"$folder/.lock"
}
