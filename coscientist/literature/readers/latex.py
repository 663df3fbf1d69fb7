"""The LaTeX in a BibTeX field as plain text."""

import re
import unicodedata
from functools import cache
from typing import Any

from pylatexenc import latex2text, latexwalker

# How Greek is typed inside \textgreek.
_GREEK = str.maketrans("abgdezhjiklmnxoprstufqywGDJLXPSFYW", "αβγδεζηθικλμνξοπρστυφχψωΓΔΘΛΞΠΣΦΨΩ")


def plain_text(text: str) -> str:
    if "\\" not in text and not re.search(r"\$[_^]", text):
        return re.sub("[{}]", "", text).replace("---", "—").replace("--", "–").replace("``", "“").replace("''", "”")
    # Exports leave these bare, and LaTeX would drop the rest of the line after a percent sign.
    text = re.sub(r"(?<!\\)([%&#])", r"\\\1", text)
    if len(re.findall(r"(?<!\\)\$", text)) % 2:
        text = re.sub(r"(?<!\\)\$", r"\\$", text)
    text = re.sub(r"\$\^\{?([^${}]*)\}?\$|\\textsuperscript\{([^{}]*)\}", r"<sup>\1\2</sup>", text)
    text = re.sub(r"\$_\{?([^${}]*)\}?\$", r"\1", text)
    text = re.sub(r"(?<=[\s(])~(?=\d)", r"\\textasciitilde{}", text)
    text = re.sub(r"\\textgreek\{([a-zA-Z]+)\}", lambda greek: greek[1].translate(_GREEK), text)
    text = re.sub(r"\\(?:text|up)([a-zA-Z]+?)(?:greek)?(?![a-zA-Z])(\{(?!\}))?", _symbol, text)
    try:
        return str(_latex().latex_to_text(text))
    except (latexwalker.LatexWalkerError, LookupError, AttributeError, TypeError, ValueError):
        return re.sub(r"\\[a-zA-Z]+|[{}\\]", "", text)


def _symbol(macro: re.Match[str]) -> str:
    """The converter deletes what it does not know, which would turn micrograms into grams."""
    name = macro[1]
    try:
        size = "CAPITAL" if name[0].isupper() else "SMALL"
        return unicodedata.lookup(f"GREEK {size} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}") + (macro[2] or "")
    except KeyError:
        return macro[0] if macro[2] or _latex().latex_context.get_macro_spec(macro[0][1:]) else name


@cache
def _latex() -> Any:
    context = latex2text.get_default_latex_context_db()
    signs = {"textless": "<", "textgreater": ">", "textbackslash": "\\", "textbar": "|", "textunderscore": "_",
             "textquotesingle": "'", "textasciitilde": "~", "textbraceleft": "{", "textbraceright": "}",
             "textasciicircum": "^", "LaTeX": "LaTeX", "TeX": "TeX"}  # fmt: skip
    macros = [latex2text.MacroTextSpec(name, sign) for name, sign in signs.items()]
    macros += [latex2text.MacroTextSpec(name, discard=False) for name in ("texttt", "textsf", "mbox", "textup")]
    context.add_context_category("exports", prepend=True, macros=macros)
    return latex2text.LatexNodes2Text(context)
