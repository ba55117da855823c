# Completes `git wrapup` in zsh. Its completion for git finds this function by its name.
_git-wrapup() {
  local line
  local -a offers
  for line in ${(f)"$(git wrapup complete -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"}; do
    offers+=("${${line%%$'\t'*}//:/\\:}:${line#*$'\t'}")
  done
  _describe -V 'git wrapup' offers
}
zstyle -a ':completion:*:*:git:*' user-commands _git_wrapup_others
zstyle ':completion:*:*:git:*' user-commands $_git_wrapup_others wrapup:'give a working session a good ending'
unset _git_wrapup_others
