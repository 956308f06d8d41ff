#compdef zuno
# Completion of zuno in zsh. To load it, after compinit: eval "$(zuno completion zsh)"

_zuno() {
	local -a answer head
	answer=("${(@f)$(${${(Q)words[1]}/#\~\//$HOME/} completion --complete -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
	head=(${=answer[1]})
	shift answer

	if [[ $head[1] == command ]]; then
		shift $((head[2] + 1)) words
		((CURRENT -= head[2] + 1))
		_normal
		return
	fi
	compset -P 1 '--*='
	case $head[1] in
	files) _files ;;
	directories) _files -/ ;;
	words)
		answer=("${(@)${(@)answer%$'\t'}/$'\t'/:}")
		_describe zuno answer
		;;
	esac
}

if [[ $funcstack[1] == _zuno ]]; then # loaded from fpath
	_zuno "$@"
else
	compdef _zuno zuno
fi
