# Reads a program's --help, followed by that of each of its commands. Page 1 is the program's own. For page p:
#   usage[p], summary[p], command[p] ("" on page 1), actions[p] (words), and prose[p, 1..lines[p]]
#   option o of options[p]: long[p, o], short[p, o], value[p, o] and meaning[p, o]

function trimmed(text) {
    sub(/^ +/, "", text)
    sub(/ +$/, "", text)
    return text
}

function read_usage(text,    words) {
    gsub(/\342\200\246/, "...", text)
    usage[pages] = trimmed(text)
    split(text, words, " ")
    command[pages] = pages > 1 ? words[2] : ""
    part = "summary"
}

function read_option(text,    o) {
    o = ++options[pages]
    if (text ~ /^-[^-], /) {
        short[pages, o] = substr(text, 2, 1)
        text = substr(text, 5)
    }
    match(text, /^--[^ =]+/)
    long[pages, o] = substr(text, 3, RLENGTH - 2)
    text = substr(text, RLENGTH + 1)
    match(text, /  |$/)
    value[pages, o] = substr(text, 2, RSTART - 2)
    meaning[pages, o] = trimmed(substr(text, RSTART))
}

/^Usage:/ { pages++; part = "usage"; $0 = substr($0, 7) }
part == "usage" { if (NF) read_usage($0); next }
part == "summary" { if (NF) { summary[pages] = $0; sub(/\.$/, "", summary[pages]); part = "prose" }; next }
/^[A-Za-z ]*[Oo]ptions:$/ { part = "options"; next }
/^Commands:$/ && pages == 1 { part = "commands"; next }
part != "prose" && !NF { part = "prose"; next }
part == "options" { read_option(trimmed($0)) }
part == "prose" && !/^  / { in_actions = /^Actions:$/ }
part == "prose" && /^  / && in_actions { actions[pages] = actions[pages] " " $1 }
part == "prose" { prose[pages, ++lines[pages]] = $0 }
