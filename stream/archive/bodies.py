"""Messages as the archive stores them. Each is compressed alone, against the first message of its type."""

import sqlite3
from functools import cache

import zstandard


class Bodies:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._compressors: dict[bytes, zstandard.ZstdCompressor] = {}
        self._decompressor = cache(lambda letter: zstandard.ZstdDecompressor(self._dictionary(letter)))

    def compressed(self, type: str, body: bytes) -> bytes:
        """`type` is `object`, `pair` or `rate`. Its first letter names the dictionary."""
        letter = type[:1].encode()
        if letter not in self._compressors:
            self._db.execute("INSERT OR IGNORE INTO archive_meta VALUES (?, ?)", (f"dictionary {type[0]}", body))
            self._compressors[letter] = zstandard.ZstdCompressor(dict_data=self._dictionary(letter))
        return letter + self._compressors[letter].compress(body)

    def plain(self, stored: bytes) -> bytes:
        return self._decompressor(stored[:1]).decompress(stored[1:])

    def _dictionary(self, letter: bytes) -> zstandard.ZstdCompressionDict:
        rows = self._db.execute("SELECT value FROM archive_meta WHERE key = ?", (f"dictionary {letter.decode()}",))
        return zstandard.ZstdCompressionDict(rows.fetchone()[0], zstandard.DICT_TYPE_RAWCONTENT)
