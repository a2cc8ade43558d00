# Unpacks an archive into $dest, unless that would change nothing. Prints `changed` if it does or, with $dry, would.
# The other arguments are for `tar` or `unzip`, whichever $tool is. $scratch is an empty folder.
#
# The archive is unpacked in $scratch first and compared with $dest, which works with any tar and any options.
set -e
tool=$1 scratch=$2 dest=$3 owner=$4 mode=$5 dry=$6
shift 6

unpack() {
    folder=$1
    shift
    if [ "$tool" = unzip ]; then (cd "$folder" && unzip -q -o "$@"); else tar -x -C "$folder" "$@"; fi >&2
}

# LIST, then a command to run on its paths.
each() {
    list=$scratch/$1
    shift
    [ ! -s "$list" ] || xargs -0 "$@" <"$list"
}

set_attributes() {
    [ -z "$owner" ] || each all chown -h -- "$owner"
    [ -z "$mode" ] || each plain chmod -- "$mode"
}

# What is missing is described by an error message. An archive need not list its folders, so their modes are left out.
describe() {
    each files stat -c '%f %s %n' || :
    each files sha1sum || :
    each links stat -c %N || :
    each folders stat -L -c '%F %n' || :
    [ -z "$mode" ] || each folders stat -L -c '%a %n' || :
    case $owner in [!:]*) each all stat -c '%u %n' || : ;; esac
    case $owner in *:*) each all stat -c '%g %n' || : ;; esac
} 2>&1

trap 'cd /; chmod -R u+rwx "$scratch/tree"' EXIT
mkdir "$scratch/tree"
unpack "$scratch/tree" "$@"
cd "$scratch/tree"
find . -mindepth 1 -depth -print0 >../all
find . -mindepth 1 -depth ! -type l -print0 >../plain
find . -mindepth 1 -type d -print0 >../folders
find . -type f -print0 >../files
find . -type l -print0 >../links
[ -n "$dry" ] || set_attributes
[ -z "$dry" ] || set_attributes 2>/dev/null || :
describe >../wanted
cd "$dest"
describe >"$scratch/before"
if cmp -s "$scratch/wanted" "$scratch/before"; then exit; fi
if [ -z "$dry" ]; then
    unpack . "$@"
    set_attributes
    describe >"$scratch/after"
    if cmp -s "$scratch/before" "$scratch/after"; then exit; fi
fi
echo changed
