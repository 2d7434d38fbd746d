"""Turns the bytes of a CSV register into text, and never guesses its code page in silence."""

import codecs
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError

#: UTF-32's little-endian mark starts with UTF-16's, so it comes first.
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
WESTERN = "cp1252"
#: The code pages in which Excel saves CSV for the Latin alphabet. Letters such as ä, é and ß are the same in all.
LATIN_CODE_PAGES = (WESTERN, "cp1250", "cp1254")
#: Those that a message offers.
USUAL_CODE_PAGES = {
    WESTERN: "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Chinese",
}
#: A run of letters and of bytes beyond ASCII.
WORD = re.compile(rb"[A-Za-z\x80-\xff]+")
#: A message quotes at most this many characters of a word.
LONGEST_QUOTE = 20


@dataclass(frozen=True)
class RegisterText:
    """A register's text, and a sentence for the user if its code page had to be told from its words."""

    text: str
    note: str = ""


def plain_spelling(text: str) -> str:
    """Returns text without what looks the same but compares differently: no-break spaces, and split-off accents."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def decode_register(path: Path, encoding: str | None = None) -> RegisterText:
    """Reads a text file by its byte order mark, or else as `encoding`, or else as UTF-8.

    A file that is not UTF-8 is read only if its words are Latin, and the same in each of Excel's Latin code pages.
    """
    data = path.read_bytes()
    for mark, marked_encoding in BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return _decode_as(data, marked_encoding, path)
    if encoding is not None:
        return _decode_as(data, encoding, path)
    # In UTF-16, every other byte of Latin text is zero.
    if b"\0" in data[:2]:
        raise InputError(f"{path} is not UTF-8 text; save it as xlsx or CSV UTF-8, or give --encoding utf-16-le.")
    try:
        return RegisterText(data.decode("utf-8"))
    except UnicodeDecodeError:
        return _decode_latin(data, path)


def _decode_as(data: bytes, encoding: str, path: Path) -> RegisterText:
    """Decodes in an encoding that the file or the user has named."""
    try:
        return RegisterText(data.decode(encoding))
    except LookupError as error:
        raise InputError(f'There is no text encoding "{encoding}"; give --encoding one such as cp1252.') from error
    except UnicodeError as error:
        raise InputError(f"{path} is not {encoding} text ({error}); check --encoding, or save it as xlsx.") from error


def _decode_latin(data: bytes, path: Path) -> RegisterText:
    """Decodes a file in a legacy code page, or refuses it at the first word whose reading depends on which."""
    example = ""
    for match in WORD.finditer(data):
        word = match.group()
        if word.isascii():
            continue
        if not _is_plain_latin(word):
            line = len(data[: match.end()].splitlines())
            raise InputError(
                f"{path} is not UTF-8, and its code page cannot be told: line {line} has {_readings_of(word)}. "
                "Give the right one with --encoding, or save the file as xlsx or CSV UTF-8."
            )
        example = example or word.decode(WESTERN)
    note = f'{path} is not UTF-8, and was read as {WESTERN}. If "{example}" is misspelt, give --encoding.'
    return RegisterText(text=data.decode(WESTERN), note=note)


def _is_plain_latin(word: bytes) -> bool:
    """Returns whether a word is the same in every Latin code page, and is spelt as Latin words are.

    Another script, read as Latin, gives symbols, capitals within a word, or mostly accented letters.
    """
    readings = {word.decode(code_page, errors="replace") for code_page in LATIN_CODE_PAGES}
    if len(readings) > 1:
        return False
    [text] = readings
    ascii_count = sum(letter.isascii() for letter in text)
    has_plain_case = text.isupper() or text[1:].islower()
    return text.isalpha() and has_plain_case and ascii_count > len(text) / 2


def _readings_of(word: bytes) -> str:
    """Returns a phrase that lists how a word reads in each of the usual code pages that can decode it."""
    readings = []
    for code_page, region in USUAL_CODE_PAGES.items():
        text = word.decode(code_page, errors="replace")[:LONGEST_QUOTE]
        if "\N{REPLACEMENT CHARACTER}" not in text:
            readings.append(f'"{text}" in {code_page} ({region})')
    return ", ".join(readings) or "a word that is in none of the usual ones"
