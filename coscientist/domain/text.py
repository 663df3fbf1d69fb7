"""Text as people save it, and text that is safe to store and show."""

import codecs
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from coscientist.domain.errors import InputError

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\u200b\u202a-\u202e\u2066-\u2069]")
# Terminal colour codes, and spaces at the end of a line.
_DEBRIS = re.compile(r"\x1b\[[\d;]*m|(?<![ \t])[ \t]+(?=\n)")
_LEGACY_ENCODINGS = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "gb18030", "cp949",
                     "cp950"]  # fmt: skip


def clean(text: str) -> str:
    """Normalises line ends and accents, and drops characters that steer a terminal or cannot be stored."""
    text = re.sub("\r\n?|[\x0b\x0c\x85\u2028\u2029]", "\n", text).replace("\xa0", " ")
    return unicodedata.normalize("NFC", _CONTROL.sub("", _DEBRIS.sub("", text))).strip()


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(clean(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def listed(names: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def read_text(path: Path, what: str, max_bytes: int) -> str:
    text = decode(read_bytes(path, what, max_bytes))
    if text is None:
        raise InputError(f"The {what} {path} is not plain text in a known encoding; save it as UTF-8 text.")
    return clean(text)


def read_bytes(path: Path, what: str, max_bytes: int) -> bytes:
    too_large = InputError(f"The {what} {path} is over the limit of {max_bytes:,} bytes; shorten or split it.")
    try:
        if path.stat().st_size > max_bytes:
            raise too_large
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except FileNotFoundError:
        raise InputError(f"The {what} {path} does not exist; check the path.") from None
    except OSError as error:
        raise InputError(f"The {what} {path} cannot be read ({error.strerror}); name a readable file.") from None
    if len(data) > max_bytes:
        raise too_large
    return data


def decode(data: bytes) -> str | None:
    """None for anything but plain text."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _guess_encoding(data)
    try:
        text = data.decode(encoding) if encoding else None
    except UnicodeDecodeError:
        return None
    if text is None or text.count("\x00") > 1 + len(text) / 20 or text.startswith(("{\\rtf", "%PDF-", "PK\x03")):
        return None
    return text


def _guess_encoding(data: bytes) -> str | None:
    # Unmarked UTF-16 has a zero in every Latin letter and space. A stray one means nothing.
    if data.count(0) > max(1, len(data) / 20):
        even, odd = data[0::2].count(0), data[1::2].count(0)
        return "utf-16-le" if odd > 4 * even else "utf-16-be" if even > 4 * odd else None
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return _guess_legacy_encoding(data)
    return "utf-8"


def _guess_legacy_encoding(data: bytes) -> str | None:
    # Detectors misread short Western text, which is easy to tell: its accents stand alone or in pairs.
    western = data.decode("cp1252", errors="replace")
    if not re.search(r"[^\x00-\x7f]{4}|\ufffd|\w[³¹¿¾¥£¯¼]\w", western):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_LEGACY_ENCODINGS).best()
    return best.encoding if best else None
