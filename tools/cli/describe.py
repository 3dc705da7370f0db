#!/usr/bin/env python3
"""Writes tsdb-cli's man page and shell completions from its --help.

Usage: describe.py TSDB_CLI FOLDER     The build runs it.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

NOTICE = "tools/cli/describe.py writes this file from tsdb-cli --help."

# The commonest items of lists that are open-ended, which the help therefore cannot enumerate.
SUGGESTIONS = {
    "--agg": "count sum min max mean stddev first last median p95 p99 increase rate delta integral circular_mean",
    "--by": "tag metric none",
}

MAN_ENDING = r""".SH ENVIRONMENT
.TP
.B TSDB_DEVICE
The default of \fB\-\-device\fR.
.TP
.B TSDB_TOKEN
The secret for a server's URL, without \fB\-\-token\-file\fR.
.TP
.B CURL_CA_BUNDLE
A file of the certificates to trust for an https URL.
.TP
.B TZDIR
Where time zones are looked up, in place of /usr/share/zoneinfo.
.TP
.BR COLUMNS ", " NO_COLOR
The width of a chart in the terminal, and whether it goes without colour.
.SH EXIT STATUS
0 on success (an empty result too), 1 on failure and 2 on wrong usage.
Results go to stdout and all else to stderr.
SIGINT, SIGTERM and SIGHUP lose nothing that was committed.
"""


@dataclass(frozen=True)
class Option:
    name: str
    value: str  # empty for a flag, and in brackets if it may be left out
    help: str

    def needs_value(self) -> bool:
        return bool(self.value) and not self.value.startswith("[")

    def choices(self) -> str:
        if "|" in self.value:
            return self.value.replace("|", " ")
        listing = self.help.replace(" (default)", "")
        if re.fullmatch(r"(\w+, )+\w+ or \w+", listing):
            return " ".join(re.split(", | or ", listing))
        return SUGGESTIONS.get(self.name, "")


@dataclass(frozen=True)
class Page:
    """The help of one command, or with no name the overview."""

    name: str
    usage: list[str]
    paragraphs: list[str]
    options: list[Option]
    examples: list[str]

    def summary(self) -> str:
        return self.paragraphs[0].removesuffix(".")

    def operand(self) -> str:
        """What follows DB: 'files', 'folders', the words to choose from, or nothing."""
        form = self.usage[0].split()[3]
        if form.startswith("["):
            return ""
        if "FILE" in form:
            return "files"
        return "folders" if form.endswith("DB") else " ".join(re.findall("[a-z]+", form))


def read_page(cli: str, name: str) -> tuple[Page, list[str]]:
    """Gives a page, and the commands that it lists."""
    text = subprocess.run([cli, *name.split(), "--help"], check=True, capture_output=True, text=True).stdout
    lists: dict[str, list[str]] = {}
    paragraphs = []
    for block in text.strip().split("\n\n"):
        title, *rows = block.split("\n")
        if re.fullmatch(r"(Usage|Commands|Options|Examples)[ a-z]*:", title):
            lists[re.split("[ :]", title)[0]] = [row.strip() for row in rows]
        else:
            paragraphs.append(block)
    options = []
    for row in lists["Options"]:
        found = re.fullmatch(r"(--[a-z-]+) ?(\S*) +(\S.*)", row)
        if not found:
            sys.exit(f"describe.py: cannot read the option '{row}'")
        options.append(Option(*found.groups()))
    page = Page(name, lists["Usage"], paragraphs, options, lists["Examples"])
    return page, [row.split()[0] for row in lists.get("Commands", [])]


def valued_options(pages: list[Page]) -> list[Option]:
    return list({option.name: option for page in pages for option in page.options if option.needs_value()}.values())


def roff(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace("~", r"\(ti")
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def man_block(rows: list[str]) -> list[str]:
    return [".PP", ".RS 2", ".EX", *map(roff, rows), ".EE", ".RE"]


def man_options(options: list[Option]) -> list[str]:
    out = []
    for option in options:
        value = (" " if option.needs_value() else "") + (rf"\fI{roff(option.value)}\fR" if option.value else "")
        out += [".TP", rf"\fB{roff(option.name)}\fR{value}", roff(option.help)]
    return out


def man(overview: Page, pages: list[Page]) -> list[str]:
    out = [rf".\" {NOTICE}", r'.TH TSDB\-CLI 1 "" tsdb "User Commands"', ".nr HY 0", ".nh", ".ad l"]
    out += [".SH NAME", r"tsdb\-cli \- store and query time series", ".SH SYNOPSIS", ".nf"]
    out += [roff(form) for page in pages for form in page.usage]
    out += [".fi", ".SH DESCRIPTION", *map(roff, overview.paragraphs)]
    out += [".SH OPTIONS", "Every command takes these.", *man_options(overview.options), ".SH COMMANDS"]
    for page in pages:
        out += [f".SS {page.name}", *man_block(page.usage)[1:]]
        for paragraph in page.paragraphs:
            out += [".PP", roff(paragraph)]
        out += man_options([option for option in page.options if option not in overview.options])
        out += [".PP", "Examples:", *man_block(page.examples)]
    return out + MAN_ENDING.splitlines()


BASH = r"""# shellcheck shell=bash
# Completes tsdb-cli in bash. @NOTICE@

# Bash makes words of the = in --option=value, and of the : and @ in a time or a range.
_tsdb_cli() {
    local word=${COMP_WORDS[COMP_CWORD]} option='' operands=() offer='' options i

    for ((i = 1; i < COMP_CWORD; i++)); do
        case $option:${COMP_WORDS[i]} in
        *:=) option=${COMP_WORDS[i - 1]} ;;
        *::) option=rest-of-value ;;
        *:@) ;;
        ?*:*) option='' ;;
@VALUED@
        :--* | :-h) ;;
        *) operands+=("${COMP_WORDS[i]}") ;;
        esac
    done
    if [[ $word == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 1]} word=''
    fi

    case ${operands[0]:-} in
@COMMANDS@
    esac
    if [[ $option ]]; then
        case $option in
@CHOICES@
        *) offer='' ;;
        esac
    elif [[ $word == -* ]]; then
        offer=$options
    elif ((${#operands[@]} == 1)); then
        offer=folders
    elif ((${#operands[@]} > 2)) && [[ $offer != files ]]; then
        offer=''
    fi

    case $offer in
    files) mapfile -t COMPREPLY < <(compgen -f -- "$word") ;;
    folders) mapfile -t COMPREPLY < <(compgen -d -- "$word") ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$word") ;;
    esac
    [[ $offer != files && $offer != folders ]] || compopt -o filenames 2>/dev/null || true
}

complete -F _tsdb_cli tsdb-cli
"""


def bash(overview: Page, pages: list[Page]) -> list[str]:
    def branch(pattern: str, page: Page, offer: str) -> str:
        return f"    {pattern}) offer='{offer}' options='{' '.join(option.name for option in page.options)}' ;;"

    offers = {
        option.name: "files" if "FILE" in option.value else option.choices()
        for page in pages
        for option in page.options
    }
    parts = {
        "NOTICE": [NOTICE],
        "VALUED": [f"        :{option.name}) option={option.name} ;;" for option in valued_options(pages)],
        "COMMANDS": [branch(page.name, page, page.operand()) for page in pages]
        + [branch("*", overview, " ".join(page.name for page in pages))],
        "CHOICES": [f"        {name}) offer='{offer}' ;;" for name, offer in offers.items() if offer],
    }
    return re.sub("@([A-Z]+)@", lambda found: "\n".join(parts[found[1]]), BASH).splitlines()


def zsh_quote(text: str) -> str:
    return "'" + text.replace("'", r"'\''") + "'"


def zsh_option(option: Option) -> str:
    described = "[" + re.sub(r"([][\\:])", r"\\\1", option.help) + "]"
    action = "_files" if "FILE" in option.value else f"({option.choices()})" if option.choices() else " "
    repeat = "*" if re.search("repeat|one for each", option.help) else ""
    if option.needs_value():
        return zsh_quote(f"{repeat}{option.name}={described}:value:{action}")
    return zsh_quote(f"{option.name}=-{described}::value:{action}" if option.value else option.name + described)


def zsh(overview: Page, pages: list[Page]) -> list[str]:
    operands = {"files": "*:file:_files", "folders": "2:folder:_files -/", "": "*: :"}
    out = ["#compdef tsdb-cli", f"# Completes tsdb-cli in zsh. {NOTICE}", ""]
    out += ['local curcontext="$curcontext" state state_descr line', "local -A opt_args", "local -a common=("]
    out += [f"    {zsh_option(option)}" for option in overview.options] + [")", "local -a subcommands=("]
    out += [f"    {zsh_quote(page.name + ':' + page.summary())}" for page in pages] + [")", ""]
    out += ["_arguments -C $common '1:command:->command' '*::argument:->argument' && return", ""]
    out += ["case $state:$words[1] in", "command:*) _describe command subcommands ;;"]
    for page in pages:
        operand = operands.get(page.operand(), f"2:value:({page.operand()})")
        out += [f"argument:{page.name})", "    _arguments -S $common \\"]
        out += [f"        {zsh_option(option)} \\" for option in page.options if option not in overview.options]
        out += [f"        '1:database:_files -/' '{operand}'", "    ;;"]
    return [*out, "esac"]


FISH = r"""# Completes tsdb-cli in fish. @NOTICE@

# Whether the operands so far, each followed by a space, match a regular expression.
function __tsdb_cli_after
    set -l operands ''
    set -l is_value yes
    for word in (commandline -opc)
        if test $is_value = yes
            set is_value no
        else if contains -- $word @VALUED@
            set is_value yes
        else if not string match -qr -- '^(--|-h$)' $word
            set operands "$operands"(string replace -a -- ' ' _ $word)' '
        end
    end
    string match -qr -- "^$argv[1]\$" $operands
end

complete -c tsdb-cli -f
complete -c tsdb-cli -n '__tsdb_cli_after "\S+ "' -a '(__fish_complete_directories)'
"""


def fish_quote(text: str) -> str:
    return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"


def fish_option(option: Option) -> str:
    value = ""
    if option.needs_value():
        value = " -rF" if "FILE" in option.value else f" -xa '{option.choices()}'" if option.choices() else " -x"
    return f"-l {option.name[2:]}{value} -d {fish_quote(option.help)}"


def fish(overview: Page, pages: list[Page]) -> list[str]:
    def after(operands: str, offer: str) -> str:
        return f"complete -c tsdb-cli -n '__tsdb_cli_after \"{operands}\"' {offer}"

    valued = " ".join(option.name for option in valued_options(pages))
    out = FISH.replace("@NOTICE@", NOTICE).replace("@VALUED@", valued).splitlines()
    out += [f"complete -c tsdb-cli {fish_option(option)}" for option in overview.options]
    for page in pages:
        out += ["", after("", f"-a {page.name} -d {fish_quote(page.summary())}")]
        if page.operand() == "files":
            out.append(after(f"{page.name} .+", "-F"))
        elif page.operand():
            words = "(__fish_complete_directories)" if page.operand() == "folders" else page.operand()
            out.append(after(rf"{page.name} \S+ ", f"-a '{words}'"))
        out += [after(f"{page.name} .*", fish_option(own)) for own in page.options if own not in overview.options]
    return out


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    overview, names = read_page(sys.argv[1], "")
    pages = [read_page(sys.argv[1], name)[0] for name in names]
    writers = {
        "tsdb-cli.1": man,
        "tsdb-cli.bash": bash,
        "_tsdb-cli": zsh,
        "tsdb-cli.fish": fish,
    }
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for name, writer in writers.items():
        (folder / name).write_text("\n".join(writer(overview, pages)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
