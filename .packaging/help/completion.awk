# Writes completion for bash, zsh and fish from what read.awk has read. Whatever is no option completes as a file.

function quoted(text) {
    gsub(/'/, "'\"'\"'", text)
    return "'" text "'"
}

function write_bash(file,    p, o, names) {
    print "_" program "() {\n    local word=${COMP_WORDS[COMP_CWORD]} options= first= place=1" >file
    print "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]] && return" >file
    print "    case ${COMP_WORDS[1]}:$((COMP_CWORD > 1)) in" >file
    for (p = pages; p >= 1; p--) {
        printf "    %s) options='%s", (p > 1 ? command[p] ":1" : "*"), (options[p] ? "" : "--help --version") >file
        for (o = 1; o <= options[p]; o++)
            printf " --%s", long[p, o] >file
        print (p > 1 ? "' place=2 first='" actions[p] : "' first='" names) "' ;;" >file
        names = names " " command[p]
    }
    print "    esac\n    if [[ $word == -* ]]; then" >file
    print "        mapfile -t COMPREPLY < <(compgen -W \"$options\" -- \"$word\")" >file
    print "    elif ((COMP_CWORD == place)); then" >file
    print "        mapfile -t COMPREPLY < <(compgen -W \"$first\" -- \"$word\")\n    fi\n}" >file
    print "complete -o bashdefault -o default -F _" program " " program >file
}

function zsh_arguments(p,    o, text, line) {
    line = "_arguments -S"
    for (o = 1; o <= options[p]; o++) {
        text = meaning[p, o]
        gsub(/[][]/, "", text)
        line = line " \\\n    " quoted("*--" long[p, o] (value[p, o] ? "=[" text "]:value:_files" : "[" text "]"))
    }
    return line (actions[p] ? " ':action:(" actions[p] ")'" : "") " '*:file:_files'"
}

function write_zsh(file,    p) {
    print "#compdef " program >file
    if (pages == 1) {
        print zsh_arguments(1) >file
        return
    }
    print "local -a subcommands=(" >file
    for (p = 2; p <= pages; p++)
        print "    " quoted(command[p] ":" summary[p]) >file
    print ")\nif ((CURRENT == 2)); then\n    _describe command subcommands\n    return\nfi" >file
    print "shift words\n((CURRENT--))\ncase $words[1] in" >file
    for (p = 2; p <= pages; p++)
        print command[p] ") " zsh_arguments(p) " ;;" >file
    print "esac" >file
}

function write_fish(file,    p, o, start) {
    for (p = 1; p <= pages; p++) {
        start = "complete -c " program
        if (p > 1) {
            print start " -f -n __fish_use_subcommand -a " command[p] " -d " quoted(summary[p]) >file
            start = start " -n '__fish_seen_subcommand_from " command[p] "'"
        }
        if (actions[p])
            print start " -a " quoted(actions[p]) >file
        for (o = 1; o <= options[p]; o++)
            print start " -l " long[p, o] (short[p, o] ? " -s " short[p, o] : "") (value[p, o] ? " -r" : "") \
                " -d " quoted(meaning[p, o]) >file
    }
}

END {
    write_bash(folder "/bash-completion/completions/" program)
    write_zsh(folder "/zsh/site-functions/_" program)
    write_fish(folder "/fish/vendor_completions.d/" program ".fish")
}
