# shellcheck shell=bash disable=SC2154
# Has zsh run one of the user's aliases or functions. `tine_zsh` defines them, and in_zsh.zsh tells on descriptor 9 what
# the call changed.
tine_in_zsh() {
  builtin local tine_changes tine_status
  {
    tine_changes=$(builtin command zsh -f <(builtin printf '%s\n' "$tine_zsh" '\tine_run "$@"') "$@" 9>&1 >&8 8>&-)
    tine_status=$?
  } 8>&1
  builtin eval "$tine_changes" 2>/dev/null
  builtin return "$tine_status"
}
