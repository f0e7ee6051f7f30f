"""Reading a lesson's TOML as it was meant, in spite of the slips of writing it by hand."""

import re
import tomllib
from typing import Any

from kdviewer.errors import InputError

# LaTeX commands that start like TOML's \n, \r and \t. Before other letters those stay escapes.
_LATEX = (
    r"nabla|natural|ne(?!\.g)|nearrow|neg|neq|newcommand|newline|nexists|ngeq?|ni|nleq?|nmid"
    r"|noindent|nolimits|nonumber|norm|not|notin|nu"
    r"|rangle|rank|rbrace|rbrack|rceil|ref|rfloor|rho|right(?:arrow|left\w+|harpoon\w+)?|rm|r[vV]ert"
    r"|tag|tanh?|tau|tbinom|text(?:bf|color|it|normal|rm|sc|sf|style|su[bp]\w+|tt)?|tfrac"
    r"|therefore|theta|thinspace|tilde|times|tiny|to|top|tr|triangle\w*|tt"
)
_ALWAYS_ESCAPES = r'[\\"]|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}'
_IN_PATH = re.compile(rf"(\\(?:{_ALWAYS_ESCAPES}))|[\\\"]")
_IN_TEXT = re.compile(
    rf"(\\(?:{_ALWAYS_ESCAPES}|[ \t]*\n|[bf](?![a-zA-Z])|(?!(?:{_LATEX})(?![a-zA-Z]))[nrt]))|[\\\"]"
)

_GAP = r"[^\S\n]*"
_DOUBLE, _SINGLE = '["“”„«»]', "['\u2018\u2019\u201a]"
_QUOTE = f"(?:{_DOUBLE}|{_SINGLE})"
_TRIPLE = '(?:"{3}|[“”„]{3})'
_VALUE_ENDS = rf"(?={_GAP}(?:$|[#\]}}]|,{_GAP}(?:$|\]|{_QUOTE}|[\w.-]+{_GAP}=)))"
# Comments and well-formed strings come first, so that nothing inside them is taken for a slip.
_TOKEN = re.compile(
    rf"""
      (?P<kept> \#.* | '{{3}}(?s:.*?)'{{3,5}} | '(?!'')[^'\n]*' )
    | "{{3}} (?P<long> (?:[^"\\]++|\\(?s:.)|"(?!""(?!")))*+ ) "{{3}}
    | {_TRIPLE} (?P<long_curly> (?s:.*?) ) {_DOUBLE}{{3}} {_VALUE_ENDS}
    | (?P<path> \bpath{_GAP}={_GAP}(?!{_TRIPLE}) )?
      (?: " (?P<short> (?:[^"\\\n]++|\\.)*+ ) "
        | (?!'[^'\n]*') {_QUOTE} (?P<curly> .*? ) {_QUOTE} (?:{_VALUE_ENDS}|(?={_GAP}=)) )
    | (?P<header> ^{_GAP}\[\[?{_GAP}(?i:steps?){_GAP}\]\]? )
    | ={_GAP} (?P<boolean> (?i:true|false) ) {_VALUE_ENDS}
    | ={_GAP} (?P<number> [+-]?(?:\d+(?:,\d+)+|\.\d+)(?:[eE][+-]?\d+)? ) {_VALUE_ENDS}
    | (?P<space> [^\S\n\t ] | [\u200b\u2060\ufeff] )
    """,
    re.VERBOSE | re.MULTILINE,
)
# The first pattern that fits a refused line gives the advice.
_ADVICE = {
    r"^\s*```": "Delete the lines of backticks around the lesson.",
    r"^\s*(//|%|;)": "A comment starts with #.",
    r"^\s*[\w.]+\s*:": "Write = after a key, not a colon.",
    r"(?i)=\s*(yes|no|on|off)\s*$": "Write true or false.",
    r"=\s*[^\W\d][^\"']*$": "Put text in quotes.",
    r'^[^"]*"[^"]*$': 'A quote is not closed. Put text of several lines between """ and """.',
    r'=\s*"[^"]*".*"': 'Write a quote inside text as \\", and put a list in [ ].',
    r"=\s*[\d\u2212][^\"']*$": "Write a plain number, such as 2.5 or 1000.",
}


def parse_lesson(text: str) -> dict[str, Any]:
    try:
        document = _lower_keys(tomllib.loads(_TOKEN.sub(_mended, text)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(_explained(str(error), text)) from None
    if whole := re.fullmatch(r"(\d)(\.0)?", str(document.get("version"))):
        document["version"] = int(whole[1])
    if isinstance(steps := document.get("step"), list):
        document["step"] = [_step(step) if isinstance(step, dict) else step for step in steps]
    return document


def _mended(token: re.Match[str]) -> str:
    """The token as valid TOML, on the same number of lines."""
    match kind := token.lastgroup:
        case "long" | "long_curly":
            return f'"""{_escaped(token[kind], _IN_TEXT)}"""'
        case "short" | "curly":
            key, escapes = ("path = ", _IN_PATH) if token["path"] else ("", _IN_TEXT)
            return f'{key}"{_escaped(token[kind], escapes)}"'
        case "header":
            return "[[step]]"
        case "boolean":
            return f"= {token[kind].lower()}"
        case "number":
            return f'= "{token[kind]}"'  # Its parameter reads it, as if typed in a box.
        case "space":
            return " " if token[0].isspace() else ""
    return token[0]


def _escaped(content: str, escapes: re.Pattern[str]) -> str:
    """Keep the escapes that were meant as such, and escape every other backslash and quote."""
    return escapes.sub(lambda found: found[1] or "\\" + found[0], content)


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    """A key that is there in both spellings stays, to be refused rather than lost."""
    return {key if key.lower() in table else key.lower(): value for key, value in table.items()}


def _step(written: dict[str, Any]) -> dict[str, Any]:
    step = _lower_keys(written)
    lone = (key for key in ("hide", "show", "pins") if isinstance(step.get(key), str | int))
    return step | {key: [step[key]] for key in lone}


def _explained(complaint: str, text: str) -> str:
    lines = text.rstrip().split("\n")
    place = re.search(r"at line (\d+)", complaint)
    line = lines[min(int(place[1]), len(lines)) - 1] if place else lines[-1]
    if complaint.startswith("Cannot overwrite"):
        advice = "This key is given twice. Each step starts with [[step]]."
    elif complaint.startswith("Unterminated"):
        return f"{complaint}. A quote is not closed."
    else:
        advice = next((words for slip, words in _ADVICE.items() if re.search(slip, line)), "")
    return f"{complaint}: {line.strip()[:80]}\n{advice}".strip()
