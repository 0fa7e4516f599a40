# Prints what zsh's start-up files have set up, as mod.rs describes it. A backslash keeps an alias from applying.
\builtin emulate -R zsh
\builtin unset HISTFILE
\builtin printf '\0tine-start\0'
for tine_name in ${(k)parameters[(R)*export*]}; do
  \builtin printf 'variable\0%s\0%s\0' "$tine_name" "${(P)tine_name}"
done
for tine_name tine_text in "${(@kv)functions}"; do
  # Completions and the like are only names until their first use.
  [[ $tine_text == *'builtin autoload -X'* ]] && \builtin continue
  \builtin printf 'zsh-function\0%s\0%s () {\n%s\n}\0' "$tine_name" "$tine_name" "$tine_text"
done
for tine_name tine_text in "${(@kv)aliases}"; do
  tine_text=${${tine_text#nocorrect }#noglob }
  \builtin printf 'alias\0%s\0alias %s\0' "$tine_name" "${(qq)tine_name}=${(qq)tine_text}"
done
\builtin printf '\0tine-end\0'
