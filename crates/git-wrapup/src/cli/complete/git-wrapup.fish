# Completes `git wrapup` in fish.
function __git_wrapup_offers
    set -l typed (commandline --current-process --tokenize --cut-at-cursor)
    set -e typed[1..(contains --index -- wrapup $typed)]
    git wrapup complete -- $typed "$(commandline --current-token)" 2>/dev/null
end
complete --command git --condition '__fish_seen_subcommand_from wrapup' --no-files --keep-order --arguments '(__git_wrapup_offers)'
