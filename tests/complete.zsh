# usage: zsh -f complete.zsh FOLDER LINE...
# Prints each line as zsh completes it with the functions of FOLDER. zsh completes only in its line
# editor, so this types into a terminal.
export FOLDER=$1 LINES_SEEN=$PWD/completed
shift
zmodload zsh/zpty
zpty shell TERM=xterm zsh -fi
zpty -w shell 'fpath=("$FOLDER" $fpath); autoload compinit; compinit -uD'
zpty -w shell 'show() { print -r -- $BUFFER >>$LINES_SEEN; BUFFER= }; zle -N show; bindkey "^B" show'
zpty -w shell 'print started$((1 + 1))'
zpty -r shell seen '*started2*'
for line; do
    zpty -wn shell $line$'\t\x02'
done
zpty -w shell 'print ended$((1 + 1))'
zpty -r shell seen '*ended2*'
zpty -d shell
cat $LINES_SEEN
