"""Decode text files in the encodings that editors commonly write."""

import json
import logging

from bs4 import UnicodeDammit

# Silence the warning that UnicodeDammit logs for an empty file.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def decode_text(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252."""
    decoded = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "windows-1252"])
    return decoded.unicode_markup or ""
