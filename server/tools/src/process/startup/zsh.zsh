# Prints what zsh's start-up files have set up, as mod.rs describes it. A backslash keeps an alias from applying.
\builtin unsetopt kshoptionprint
tine_options=$(\builtin setopt)
\builtin emulate -R zsh
\builtin unset HISTFILE
\builtin printf '\0tine-start\0'
for tine_name in ${(k)parameters[(R)*export*]}; do
  \builtin printf 'variable\0%s\0%s\0' "$tine_name" "${(P)tine_name}"
done
\builtin printf 'zsh-setting\0modules\0%s\0' "$(\builtin zmodload -L)"
for tine_name tine_text in "${(@kv)functions}"; do
  if [[ $tine_text != *'builtin autoload -X'* ]]; then
    \builtin printf 'zsh-function\0%s\0%s () {\n%s\n}\0' "$tine_name" "$tine_name" "$tine_text"
  elif [[ $tine_name != _* ]]; then
    # It is only a name until its first use.
    \builtin printf 'zsh-setting\0%s\0autoload -U -- %s\0' "$tine_name" "${(qq)tine_name}"
  fi
done
for tine_name tine_text in "${(@kv)parameters}"; do
  [[ $tine_name == tine_* || $tine_text == (*special*|undefined) ]] && \builtin continue
  [[ $tine_text == *export* && $tine_name != ENV ]] && \builtin continue
  [[ $tine_text == scalar* ]] && \builtin printf 'unexported\0%s\0%s\0' "$tine_name" "${(P)tine_name}"
  [[ $tine_text == *hideval* ]] && \builtin typeset +H -- "$tine_name"
  \builtin printf 'zsh-setting\0%s\0(( ${+%s} )) || ' "$tine_name" "$tine_name"
  \builtin typeset -p -- "$tine_name"
  \builtin printf '\0'
done
for tine_name in CDPATH FPATH; do
  \builtin printf 'zsh-setting\0%s\0%s=%s\0' "$tine_name" "$tine_name" "${(qq)${(P)tine_name}}"
done
\builtin printf 'zsh-setting\0umask\0umask %s\0' "$(\builtin umask)"
for tine_name in ${(f)tine_options}; do
  [[ $tine_name == (errexit|interactive|login|monitor|shinstdin|verbose|xtrace|zle) ]] && \builtin continue
  \builtin printf 'zsh-option\0%s\0%s\0' "$tine_name" "$tine_name"
done
for tine_name tine_text in "${(@kv)aliases}"; do
  \builtin printf 'zsh-alias\0%s\0\\builtin alias -- %s\0' "$tine_name" "${(qq)tine_name}=${(qq)tine_text}"
done
\builtin printf '\0tine-end\0'
