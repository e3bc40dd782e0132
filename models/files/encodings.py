"""Finding a file's encoding: as the caller names it, as the file says, or as its bytes suggest."""

import codecs
import re
from functools import partial
from itertools import islice
from typing import IO

from models.files.options import MEGABYTE
from models.files.problems import BadFileError, quoted
from models.files.unpacking import head

# UTF-32 comes first, as its little-endian mark begins with that of UTF-16.
_SIGNATURES = (
    (re.compile(rb"\xff\xfe\0\0|\0\0\xfe\xff"), "utf-32"),
    (re.compile(rb"\xff\xfe|\xfe\xff"), "utf-16"),
    (re.compile(rb"\xef\xbb\xbf"), "utf-8"),
    (re.compile(rb"([^\0]\0){3}"), "utf-16-le"),
    (re.compile(rb"(\0[^\0]){3}"), "utf-16-be"),
)
_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!utf)([\w-]+)""", re.IGNORECASE)
# Other scripts turn into runs of accented letters, and Polish letters into signs inside words.
_GARBLED_AS_1252 = re.compile("[À-ÿ]{4}|[¡-ÿ]{6}|[a-z][¹¿Ÿ]|[a-ln-z]³|[£¯][a-zA-Z]|[\udc80-\udcff]")
_OTHER_CODE_PAGES = ["cp1250", "cp1251", "cp932", "cp949", "gb18030", "big5"]
_SAMPLE_LINES = 500
UNDECODED = re.compile("[\ud800-\udfff]")


def find_encoding(file: IO[bytes], named: str | None) -> str:
    if named:
        return _known(named)
    start = head(file, 200)
    if marked := next((name for mark, name in _SIGNATURES if mark.match(start)), None):
        return marked
    if _is_utf8(file):
        return "utf-8"
    declared = _XML_DECLARATION.match(start)
    return _known(declared[1].decode()) if declared else _code_page(_accented_lines(file))


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError) as error:
        raise BadFileError(
            f"{quoted(encoding)} is not a text encoding. Use one such as utf-8 or windows-1252."
        ) from error
    return codecs.lookup(encoding).name


def _is_utf8(file: IO[bytes]) -> bool:
    """Checks the whole file, because its first accent may be in the last row."""
    file.seek(0)
    try:
        for _ in codecs.iterdecode(iter(partial(file.read, MEGABYTE), b""), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True


def _accented_lines(file: IO[bytes]) -> list[bytes]:
    file.seek(0)
    lines = iter(partial(file.readline, 4096), b"")
    return list(islice((line for line in lines if not line.isascii()), _SAMPLE_LINES))


def _code_page(lines: list[bytes]) -> str:
    """Detectors often mistake Windows-1252 in short names, so they get only what it garbles."""
    if _share(lines, "utf-8", UNDECODED) < 3 / 4:
        return "utf-8"
    if _share(lines, "cp1252", _GARBLED_AS_1252) < 1 / 3:
        return "cp1252"
    from charset_normalizer import from_bytes

    guess = from_bytes(b"".join(lines), cp_isolation=_OTHER_CODE_PAGES).best()
    return guess.encoding if guess else "cp1252"


def _share(lines: list[bytes], encoding: str, fault: re.Pattern[str]) -> float:
    faulty = [line for line in lines if fault.search(line.decode(encoding, "surrogateescape"))]
    return len(faulty) / len(lines)
