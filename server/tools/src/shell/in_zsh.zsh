# Runs an alias or function for in_zsh.sh, then prints bash code that takes over its directory and variables.
typeset -A tine_before tine_now

tine_note_variables() {
  emulate -L zsh
  local tine_name tine_type
  tine_now=()
  for tine_name tine_type in "${(@kv)parameters}"; do
    [[ $tine_name == (tine_*|_|PWD|OLDPWD|SHLVL) || $tine_type == (*local*|undefined) ]] && continue
    [[ $tine_type == *special* && $tine_type != *export* ]] && continue
    tine_now[$tine_name]="$tine_type ${(@Pkv)tine_name}"
  done
}

tine_print_changes() {
  emulate -L zsh
  local tine_name tine_code
  tine_note_variables
  [[ $PWD == "$tine_directory" ]] || builtin print -r "builtin cd -- ${(qq)PWD}"
  for tine_name in ${(k)tine_before} ${(k)tine_now}; do
    [[ $tine_now[$tine_name] == "$tine_before[$tine_name]" ]] && continue
    tine_before[$tine_name]=$tine_now[$tine_name]
    tine_code=
    case ${(Pt)tine_name} in
      '') builtin print -r "builtin unset $tine_name"; tine_code="unset $tine_name" ;;
      *export*) builtin print -r "builtin export $tine_name=${(qq)${(P)tine_name}}" ;;
      scalar*) builtin print -r "$tine_name=${(qq)${(P)tine_name}}" ;&
      *) tine_code=$(builtin typeset -p $tine_name) ;;
    esac
    # The next call in the same command starts from here.
    builtin print -r "tine_zsh+=\$'\\n'${(qq)tine_code}"
  done
}

tine_run() {
  local tine_command=$1 tine_directory=$PWD tine_status
  shift
  tine_note_variables
  tine_before=("${(@kv)tine_now}")
  (( $#tine_options )) && builtin setopt $tine_options 2>/dev/null
  builtin eval "$tine_command"' "$@"' 9>&-
  tine_status=$?
  tine_print_changes >&9
  return $tine_status
}
