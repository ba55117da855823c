# Completes `git wrapup` in bash. git's own completion finds this function by its name.
_git_wrapup() {
  local value typed=("${words[@]:__git_cmd_idx+1:cword-__git_cmd_idx}")
  # bash replaces only what follows the last colon.
  local kept=
  [[ $COMP_WORDBREAKS == *:* ]] && kept=${cur%"${cur##*:}"}
  COMPREPLY=()
  while IFS=$'\t' read -r value _; do
    printf -v value %q "${value#"$kept"}"
    [[ $value == */ ]] || value+=' '
    COMPREPLY+=("$value")
  done < <(git "${__git_C_args[@]}" wrapup complete -- "${typed[@]}" 2>/dev/null)
}
