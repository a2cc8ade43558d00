# Hands the task on stdin to the interpreter that serves the folder $1, and prints its answer.
# It stands for the module's process: it lives as long, and ending it ends the module.

directory=$PWD
cd "$1" 2>/dev/null && [ -p door ] && mkfifo $$.in $$.out || exit 75

# Opened this way, a door that nobody reads fails the write and never blocks.
trap '' PIPE
exec 3<>door 4>door 3<&-
echo $$ >&4 || exit 75

{ printf '%s\0' "$directory"; cat; } >$$.in
exec 5<$$.out
read -r group <&5 || exit
trap 'kill -TERM "-$group"; cat <&5 >/dev/null; exit 143' TERM
# A shell runs no trap while it has a command in the foreground.
cat <&5 &
wait $!
