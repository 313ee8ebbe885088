# shellcheck shell=sh
# guest: icelake
disk=$GUEST_TMP/disk
mkdir "$disk"
mount -t tmpfs -o size=4k tmpfs "$disk"
echo old >"$disk/result.json"
for kind in single linked; do
    exits "a $kind file on a full disk" 125 tally stat -M topdown -o "$disk/result.json" -- true
    equal "the earlier $kind file stays" old "$(cat "$disk/result.json")"
    ln -f "$disk/result.json" "$disk/link"
done
equal "no temporary file is left" "" "$(find "$disk" -name '.tally-*')"
umount "$disk"
