"""manual.py PROGRAM: writes cornerd(1) from the help of the program and of each of its commands."""

import re
import subprocess
import sys
from collections.abc import Iterator

FILES = """\
.SH FILES
.TP
.I /etc/default/cornerd
The settings of the service, which
.B systemctl enable \\-\\-now cornerd
starts."""


def escaped(text: str) -> str:
    """The leading mark keeps a dot or an apostrophe from starting a request."""
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")


def roff(help_text: str, heading: str) -> Iterator[str]:
    """Help has titles, paragraphs, and indented rows that may have a second column."""
    for line in help_text.splitlines():
        term, _, meaning = line.strip().partition("  ")
        if not term:
            yield ".PP"
        elif re.fullmatch(r"\w[\w ]{0,30}:", line):
            yield f"{heading} {line[:-1].upper() if heading == '.SH' else line[:-1]}"
        elif re.match(r"  \S", line):
            yield from (".TP", f"\\fB{escaped(term)}\\fR", escaped(meaning.strip()))
        else:
            yield escaped(line.strip())


def manual(program: str) -> Iterator[str]:
    def output(*arguments: str) -> str:
        return subprocess.run([program, *arguments], capture_output=True, text=True).stdout

    overview = output("--help")
    yield f'.TH CORNERD 1 "" "{output("--version").strip()}" "User Commands"\n.nh\n.ad l'
    yield ".SH NAME\ncornerd \\- corners, descriptors, matches, tracks and depth from photos"
    yield ".SH DESCRIPTION"
    yield from roff(overview, ".SH")
    for command in dict.fromkeys(re.findall(r"^  (?:cornerd )?([a-z]+)\b", overview, re.M)):
        own = output(command, "--help")
        if own and own != overview:
            yield f".SH CORNERD {command.upper()}"
            yield from roff(own, ".SS")
    yield FILES


if __name__ == "__main__":
    print("\n".join(manual(sys.argv[1])))
