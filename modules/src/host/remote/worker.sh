# The functions of the shell that reads the requests. `keeper.sh` starts it, and says what its descriptors are.
#
# Commands run in this shell's process group, as a group for each would cost a program's start. So a signal to the
# group must not end this shell, and a command that leaves a process behind makes the controller replace it.
trap : HUP INT QUIT TERM USR1 USR2 ALRM

# The last field of this file is the newest process id.
sp_count() { read -r sp_x sp_x sp_x sp_x sp_newest </proc/loadavg; }

# The number of process $1's session, or nothing on some kernels. A later session has a higher one.
# The shell reads byte by byte, and `stat` is long.
sp_session_of() { sp_session=; read -r sp_session sp_x </proc/$1/autogroup; sp_session=${sp_session#*-}; }
sp_session_of $$ 2>/dev/null
sp_own_session=$sp_session sp_latest_session=$sp_session

# Whether process $1 may be in this group, or hold the pipes. Sessions up to $2 are older than the command.
sp_may_be_left() {
    sp_session_of "$1"
    [ "$sp_session" != "$sp_own_session" ] || return 0
    [ "$sp_session" -le "$2" ] && return 1
    [ "$sp_session" -gt "$sp_latest_session" ] && sp_latest_session=$sp_session
    [ -r /proc/$1/fd ] || [ ! -d /proc/$1 ] || return 0
    sp_seen=0
    for sp_x in /proc/$1/fd/*; do
        [ $((sp_seen += 1)) -lt 300 ] || return 0
        [ -p $sp_x ] || continue
        [ $sp_x -ef /proc/self/fd/5 ] || [ $sp_x -ef /proc/self/fd/6 ] && return 0
    done
    return 1
}

# Whether any process that began after process $1 may have been left by the command. When in doubt, it says yes.
sp_has_leftovers() {
    sp_id=$1
    set -- "$1" "$sp_latest_session"
    sp_count
    [ "$sp_newest" -gt "$1" ] || return 0
    while [ "$sp_id" -lt "$sp_newest" ]; do
        [ $((sp_newest - $1)) -lt 300 ] || return 0
        sp_id=$((sp_id + 1))
        [ -d /proc/$sp_id ] && sp_may_be_left $sp_id "$2" && return 0
        [ "$sp_id" -lt "$sp_newest" ] || sp_count
    done
    return 1
}

# Ends the answer to a command that had status $1, behind its output. File 9 holds the shell's notice of a signal.
# With no status, the shell could not open that file and ran nothing. The next worker gets a new one.
sp_ran() {
    [ -n "$1" ] || { sp_say unstarted; sp_end 1 leftovers; return; }
    [ "$1" -gt 128 ] && [ -s /proc/self/fd/9 ] && set -- $((128 - $1))
    sp_has_leftovers "$sp_newest" 2>/dev/null && set -- "$1" leftovers
    # The command may have left the pipes non-blocking, so they are opened anew. Without a reader, that would block.
    exec 8<>/proc/self/fd/5 5>/proc/self/fd/8 8<>/proc/self/fd/6 6>/proc/self/fd/8 8<&-
    sp_end "$@" >&5 2>&6
}

sp_format='%s|%f|%u|%g|%h|%i|%d|%b|%o|%.9X|%.9Y|%.9Z|%U|%G|'

# Puts the first line that a program prints in `sp_line`. Unlike `$(...)`, it needs no copy of this shell.
sp_capture() {
    "$@" >&7
    set -- $?
    printf '\n.\n' >&7
    IFS= read -r sp_line <&7
    while read -r sp_x <&7 && [ "$sp_x" != . ]; do :; done
    return "$1"
}

# SIZE. Puts `=` and stdin in `sp_line`, if the shell can read it sooner than a program would start.
sp_read_small() {
    [ "$1" -le 512 ] || return
    sp_line='='
    while IFS= read -r sp_x; do
        # A file in /proc has the size 0, however much it holds.
        [ ${#sp_line} -le "$1" ] || return
        sp_line="$sp_line$sp_x
"
    done
    sp_line=$sp_line$sp_x
    # The shell drops a NUL, and may count characters.
    [ ${#sp_line} = $(($1 + 1)) ]
}

# PATH, then -L or nothing, then a checksum program or nothing. Prints nothing if nothing is there.
# After the entry, the rights and `//` comes a link's text, or `=` and the content, or the checksum.
# The end of the answer travels in the same packet.
sp_stat() {
    sp_entry= sp_line= sp_rights=
    for sp_x in r w x; do test -$sp_x "$1" && sp_rights=$sp_rights$sp_x; done
    if [ -z "$2" ] && [ -L "$1" ]; then
        sp_capture stat -c "$sp_format$sp_rights//" "$1" && printf %s "$sp_line" && readlink "$1" || return
        sp_line=
    elif [ -e "$1" ]; then
        sp_capture stat $2 -c "$sp_format$sp_rights//" "$1" || return
        sp_entry=$sp_line sp_line=
        if [ -n "$3" ] && [ -f "$1" ] && [ -r "$1" ]; then
            sp_read_small "${sp_entry%%|*}" <"$1" || sp_capture "$3" <"$1" || return
        fi
    else
        # A closed folder must not pass for an empty one.
        sp_x=$1
        while [ "$sp_x" != "${sp_x%/*}" ] && sp_x=${sp_x%/*} && [ ! -e "$sp_x" ]; do :; done
        if [ -d "$sp_x" ] && [ ! -x "$sp_x" ]; then echo 'Permission denied' >&2; return 1; fi
    fi
    sp_done "$sp_entry$sp_line"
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

# UMASK, PATH and a format for `printf`. Writes a new file that only its owner can read, and then restores the umask.
sp_private() {
    umask 077
    set -C
    # A shell's `printf` may not say why it failed, and `cat` does.
    { printf "$3" 2>/dev/null || { printf "$3" 2>/dev/null | cat; false; }; } >"$2"
    set +C -- $? "$1"
    umask "$2"
    return "$1"
}

# NEW, ORIGINAL, UID and GID. Most often both files are this user's, which the shell can tell by itself.
sp_keep_owner() {
    [ -O "$2" ] && [ -G "$2" ] && [ -O "$1" ] && [ -G "$1" ] && return
    { chown -h "$3:$4" "$1" || chown -h ":$4" "$1" || :; } 2>/dev/null
}

# PATH and SIZE. The content follows on stdin. After a failure the shell ends, or it would run the rest as commands.
sp_receive() {
    sp_say ready
    head -c "$2" >>"$1" || { sp_end 1; exit; }
}
