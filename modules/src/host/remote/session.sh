# The functions of a session's shell. `sp_mark` is set first, to a secret that starts each message to the controller.
#
# Descriptors: 5 and 6 are a command's stdout and stderr. They are pipes of the session's own, relayed by two `cat`s,
# so that a daemon which keeps them can be cut off without harm. 9 is a file for the shell's notice of a signal.

sp_say() { printf '\001%s %s\n' "$sp_mark" "$*"; }

# Ends the answer to a request, on both streams.
sp_end() { sp_say end "$@"; sp_say end >&2; }

sp_open() {
    sp_folder=$(mktemp -d 2>/dev/null || mktemp -d -p /dev/shm) && mkfifo "$sp_folder/1" "$sp_folder/2" || return
    cat <"$sp_folder/1" & sp_relays=$!
    cat <"$sp_folder/2" >&2 & sp_relays="$sp_relays $!"
    exec 5>"$sp_folder/1" 6>"$sp_folder/2" 9>"$sp_folder/notice"
    rm -r "$sp_folder"
}

# Leaves the pipes to readers that discard what a daemon writes, for as long as it lives, and makes new ones.
sp_reopen() {
    exec 7</proc/self/fd/5 8</proc/self/fd/6 5>&- 6>&- 9>&-
    kill -KILL $sp_relays
    wait $sp_relays
    (cd / && exec $sp_detach cat <&7 >/dev/null 2>&1 7<&- 8<&-) &
    (cd / && exec $sp_detach cat <&8 >/dev/null 2>&1 7<&- 8<&-) &
    exec 7<&- 8<&-
    sp_open
}

# Both make a process group. The first is in util-linux and BusyBox, the second in coreutils.
sp_detach=$(command -v setsid) || sp_detach="$(command -v timeout) 0"

# Called by the subshell that is about to become the command.
sp_start() { read -r sp_line </proc/self/stat; sp_say start "$sp_line"; }

# The last field of this file is the newest process id.
sp_count() { read -r sp_x sp_x sp_x sp_x sp_newest </proc/loadavg; }

# Whether a process that began after process $1 may hold the pipes. It starts no process, and when in doubt says yes.
sp_held() {
    sp_id=$1
    sp_count
    [ "$sp_newest" -gt "$1" ] || return 0
    while [ "$sp_id" -lt "$sp_newest" ]; do
        [ $((sp_newest - $1)) -lt 300 ] || return 0
        sp_id=$((sp_id + 1))
        [ -d /proc/$sp_id ] || continue
        [ -r /proc/$sp_id/fd ] || [ ! -d /proc/$sp_id ] || return 0
        for sp_x in 1 2 3 4 10 11; do
            [ /proc/$sp_id/fd/$sp_x -ef /proc/self/fd/5 ] || [ /proc/$sp_id/fd/$sp_x -ef /proc/self/fd/6 ] && return 0
        done
        [ "$sp_id" -lt "$sp_newest" ] || sp_count
    done
    return 1
}

# Ends the answer to a command that had status $1, behind its output.
sp_ran() {
    [ "$1" -gt 128 ] && [ -s /proc/self/fd/9 ] && set -- $((128 - $1))
    sp_held "$sp_newest" 2>/dev/null && set -- "$1" held
    sp_end "$@" >&5 2>&6
}

sp_format='%f|%s|%u|%g|%h|%i|%d|%b|%o|%X|%Y|%Z|%x|%y|%z|%U|%G|'

# PATH, then -L or nothing, then a checksum program or nothing. Prints nothing if nothing is there.
sp_stat() {
    if [ -z "$2" ] && [ -L "$1" ]; then
        stat -c "$sp_format//" "$1" && readlink "$1"
    elif [ -e "$1" ]; then
        stat $2 -c "$sp_format//" "$1" || return
        if [ -n "$3" ] && [ -f "$1" ] && [ -r "$1" ]; then "$3" <"$1"; fi
    else
        # A closed folder must not pass for an empty one.
        sp_x=$1
        while [ "$sp_x" != "${sp_x%/*}" ] && sp_x=${sp_x%/*} && [ ! -e "$sp_x" ]; do :; done
        if [ -d "$sp_x" ] && [ ! -x "$sp_x" ]; then echo 'Permission denied' >&2; return 1; fi
    fi
}

# A name cannot hold `/`, so `//` ends an entry.
sp_list() (
    [ -r "$1" ] || [ ! -d "$1" ] || { echo 'Permission denied' >&2; exit 1; }
    CDPATH= cd -P "$1" || exit
    set --
    for sp_x in ./* ./.[!.]* ./..?*; do
        [ -e "$sp_x" ] || [ -L "$sp_x" ] || continue
        set -- "$@" "$sp_x"
        [ $# -lt 200 ] || { stat -c "$sp_format%n//" "$@"; set --; }
    done
    # An entry may have gone in the meantime, but `stat` itself must work.
    [ $# -eq 0 ] || stat -c "$sp_format%n//" "$@" || [ $? -eq 1 ]
)

# PATH and SIZE. The content follows on stdin. After a failure the shell ends, or it would run the rest as commands.
sp_receive() {
    sp_say ready
    head -c "$2" >>"$1" || { sp_end 1; exit; }
}
