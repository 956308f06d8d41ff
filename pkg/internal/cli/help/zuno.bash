# Completion of zuno in bash. To load it: eval "$(zuno completion bash)"

_zuno() {
	local line=${COMP_LINE:0:COMP_POINT} args=() starts=() i length kind skip word
	# Bash splits words at = and : too. Join what no blank divides.
	for ((i = 0; i <= COMP_CWORD; i++)); do
		if ((i == 0)) || [[ $line == [[:blank:]]* ]]; then
			args+=('') starts+=("$i")
		fi
		line=${line#"${line%%[![:blank:]]*}"} length=${#COMP_WORDS[i]}
		args[${#args[@]} - 1]+=${line:0:length}
		line=${line:length}
	done

	COMPREPLY=()
	{
		read -r kind skip
		while IFS=$'\t' read -r word _; do
			if [[ $word == "$2"* ]]; then COMPREPLY+=("$word"); fi
		done
	} < <("${1/#\~\//$HOME/}" completion --complete -- "${args[@]:1}" 2>/dev/null)

	case $kind in
	words) compopt +o default 2>/dev/null ;;
	directories) compopt +o default -o dirnames 2>/dev/null ;;
	command)
		if declare -F _command_offset >/dev/null; then # from the bash-completion package
			_command_offset "${starts[skip + 1]}"
		elif ((skip + 2 == ${#args[@]})) && [[ $2 != */* ]]; then
			while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -c -- "$2")
		fi
		;;
	esac
	return 0
}

complete -o default -F _zuno zuno
