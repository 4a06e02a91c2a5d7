# Writes a man page for each page that read.awk has read.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return text ~ /^\./ ? "\\&" text : text
}

function page_name(p) {
    return p > 1 ? program "-" command[p] : program
}

# An indented line is shown as it is. The examples have a section of their own.
function write_prose(p, want_examples, file,    i, line, in_examples, literal) {
    for (i = 1; i <= lines[p]; i++) {
        line = prose[p, i]
        if (line ~ /^Examples?:$/) {
            in_examples = 1
            if (want_examples)
                print ".SH EXAMPLES" >file
            continue
        }
        if (line ~ /^[^ ]/)
            in_examples = 0
        if (line == "" || in_examples != want_examples)
            continue
        if (literal != (line ~ /^ /))
            print ((literal = !literal) ? ".EX" : ".EE") >file
        if (i == 1 || prose[p, i - 1] == "")
            print ".PP" >file
        print roff(line) >file
    }
    if (literal)
        print ".EE" >file
}

function write_man(p,    file, i) {
    file = folder "/man/man1/" page_name(p) ".1"
    print ".TH " toupper(page_name(p)) " 1 " day " \"Tailmark " version "\"\n.nh\n.ad l" >file
    print ".SH NAME\n" page_name(p) " \\- " roff(summary[p]) >file
    print ".SH SYNOPSIS\n" roff(usage[p]) >file
    print ".SH DESCRIPTION\n" roff(summary[p]) "." >file
    write_prose(p, 0, file)
    if (p == 1 && pages > 1)
        print ".SH COMMANDS" >file
    for (i = 2; p == 1 && i <= pages; i++)
        print ".TP\n.BR " roff(page_name(i)) " (1)\n" roff(summary[i]) >file
    if (options[p])
        print ".SH OPTIONS" >file
    for (i = 1; i <= options[p]; i++) {
        printf ".TP\n%s", short[p, i] ? "\\fB\\-" short[p, i] "\\fR, " : "" >file
        print "\\fB" roff("--" long[p, i]) "\\fR" (value[p, i] ? "=\\fI" roff(value[p, i]) "\\fR" : "") >file
        print roff(meaning[p, i]) >file
    }
    write_prose(p, 1, file)
    print ".SH SEE ALSO\n.BR " (page_name(p) == "tailmark" ? "tailmark\\-server" : "tailmark") " (1)" >file
    close(file)
}

END {
    for (page = 1; page <= pages; page++)
        write_man(page)
}
