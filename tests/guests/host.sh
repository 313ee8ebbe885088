# shellcheck shell=bash
# Shared by the scripts that run on the host.

cache=${GUEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tally-guests}
export GUEST_CACHE=$cache

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 125
}

need() {
    local tool
    for tool; do
        command -v "$tool" >/dev/null ||
            die "$tool is not installed; install the packages in scripts/packages/guests.txt"
    done
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || die "failed: $*"$'\n'"$output"
}

# apt_setup DIR ARCHITECTURE: a private apt, for `apt-get -c DIR/conf`. It has the host's sources
# but none of its state or hooks, so it needs neither root nor `dpkg --add-architecture`.
apt_setup() {
    [[ ! -f $1/conf ]] || return 0
    mkdir -p "$1"/{lists,archives}/partial
    : >"$1/status"
    cat >"$1/conf" <<END
#clear APT::Architectures;
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
APT::Architecture "$2";
APT::Architectures { "$2"; };
APT::Install-Recommends "false";
Acquire::Languages "none";
Dir::State "$1";
Dir::State::Lists "$1/lists";
Dir::State::status "$1/status";
Dir::Cache "$1";
Debug::NoLocking "true";
END
    quietly apt-get -c "$1/conf" --error-on=any update
}

# unpack_arm64 APT-DIR ROOT PACKAGE...: unpacks packages and their dependencies under ROOT.
unpack_arm64() {
    local apt=$1 root=$2 folder deb
    apt_setup "$apt" arm64
    quietly apt-get -c "$apt/conf" -y --download-only install "${@:3}"
    for folder in bin sbin lib; do
        mkdir -p "$root/usr/$folder"
        ln -s "usr/$folder" "$root/$folder"
    done
    for deb in "$apt"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$root" --keep-directory-symlink \
            --exclude=./usr/share/{doc,man,locale} --exclude='*/gconv'
    done
}

# unpack_kernel APT-DIR ARCHITECTURE VERSION DIR: unpacks Debian's cloud kernel into DIR.
# VERSION is a series (6.12), which gives its newest build, or one build (6.1.0-59).
unpack_kernel() {
    local apt=$1 suffix=cloud-$2 package
    apt_setup "$apt" "$2"
    package=$(apt-cache -c "$apt/conf" pkgnames "linux-image-$3" |
        grep -Ex "linux-image-${3//./\\.}([.+].*)?-$suffix" | sort -V | tail -n 1) ||
        die "the apt sources have no $3 $suffix kernel"
    mkdir "$4"
    quietly env -C "$4" apt-get -c "$apt/conf" download "$package"
    dpkg-deb -x "$4"/*.deb "$4"
}

# Writes a folder to standard output as an initramfs archive.
pack() {
    (cd "$1" && find . -print0 | LC_ALL=C sort -z | cpio --quiet -0 -o -H newc -R 0:0)
}
