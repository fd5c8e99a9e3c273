"""Tell code from comments and strings, and tidy what editors and web pages leave in it."""

import re
import unicodedata

_COMMENT_OR_STRING = re.compile(
    r"""(?P<comment>//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z))"""
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""",
    re.DOTALL,
)
DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)((?:\\\n|.)*)", re.MULTILINE)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_FOREIGN = re.compile(r"[^\t\v\f -~]")
_LOOK_ALIKES = {"−": "-", "–": "-", "—": "-", "×": "*", "‘": "'", "’": "'", "“": '"', "”": '"'}


def unix_text(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def blank_comments(text: str, *, strings: bool = False) -> str:
    """Overwrite comments (and strings, if asked) with spaces. Nothing moves."""

    def blank(match: re.Match[str]) -> str:
        return re.sub(r"[^\n]", " ", match[0]) if strings or match["comment"] else match[0]

    return _COMMENT_OR_STRING.sub(blank, text)


def without_comments(text: str) -> str:
    """Line for line. A directive that runs on through a comment is continued by backslashes."""

    def marked(match: re.Match[str]) -> str:
        return re.sub(r"[^\n]", " ", match[0]).replace("\n", "\0") if match["comment"] else match[0]

    text = _COMMENT_OR_STRING.sub(marked, re.sub(r"\\[ \t]+\n", "\\\\\n", text))
    return DIRECTIVE.sub(lambda match: match[0].replace("\0", "\\\n"), text).replace("\0", "\n")


def compilable(text: str) -> str:
    """Turn unusual spaces into plain ones, and keep comments to ASCII. Strings stay as they are."""
    if text.isascii():
        return text
    code, bare = blank_comments(text), blank_comments(text, strings=True)

    def replace(match: re.Match[str]) -> str:
        character, place = match[0], match.start()
        if code[place] == " ":
            return "_"  # Not "?": the trigraph ??/ would carry the comment onto the next line.
        if bare[place] == " ":
            return character
        # Zs are spaces of other widths; Cf are invisible marks such as the zero-width space.
        return {"Zs": " ", "Cf": ""}.get(unicodedata.category(character), character)

    return _NOT_ASCII.sub(replace, text)


def visible(text: str) -> str:
    """The text with its control characters as symbols, so that a terminal does not obey them."""
    return text.translate({code: 0x2400 + code for code in range(32)})


def foreign_characters(text: str) -> dict[int, str]:
    """A complaint for each line, counted from 1, whose code has a character that C lacks."""
    complaints = {}
    for number, line in enumerate(blank_comments(text, strings=True).split("\n"), start=1):
        if match := _FOREIGN.search(line):
            character = match[0]
            name = unicodedata.name(character, "control character")
            plain = _LOOK_ALIKES.get(character)
            advice = f"type {plain} in its place" if plain else "remove it"
            complaints[number] = (
                f"{visible(character)} (U+{ord(character):04X} {name}) is not OpenCL C; {advice}"
            )
    return complaints
