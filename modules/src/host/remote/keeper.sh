# The shell that a login opens. It keeps a worker running: a second shell, in a process group of its own, which reads
# the requests. `sp_say` and `sp_end` are defined first.
#
# Descriptors for the worker: 5 and 6 are a command's stdout and stderr. They are pipes that two `cat`s relay, so that a
# daemon which keeps them can be cut off without harm. 7 is a pipe from the worker to itself. 9 is a file.

sp_open() {
    sp_folder=$(mktemp -d 2>/dev/null || mktemp -d -p /dev/shm) || return
    mkfifo "$sp_folder/1" "$sp_folder/2" "$sp_folder/own" || return
    cat <"$sp_folder/1" & sp_relays=$!
    cat <"$sp_folder/2" >&2 & sp_relays="$sp_relays $!"
    exec 5>"$sp_folder/1" 6>"$sp_folder/2" 7<>"$sp_folder/own" 9>"$sp_folder/notice"
    rm -r "$sp_folder"
}

# Leaves the pipes to readers that discard what a daemon writes, for as long as it lives.
sp_abandon() {
    exec 7</proc/self/fd/5 8</proc/self/fd/6 5>&- 6>&- 9>&-
    kill -KILL $sp_relays
    wait $sp_relays
    (cd / && exec $sp_detach cat <&7 >/dev/null 2>&1 7<&- 8<&-) &
    (cd / && exec $sp_detach cat <&8 >/dev/null 2>&1 7<&- 8<&-) &
    exec 7<&- 8<&-
}

# Both make a process group. The first is in util-linux and BusyBox, the second in coreutils.
sp_detach=$(command -v setsid) || sp_detach="timeout 0"

# A worker that exits with 75 asks to be replaced. A shell reads ahead, so only after an answer may a request follow.
while sp_open; do
    sp_say keeper
    echo $$
    sp_end 0
    $sp_detach sh
    [ $? = 75 ] || exit
    sp_abandon
done
sp_end 1
exit
