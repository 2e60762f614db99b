"""People's names, as they are compared."""

import unicodedata


def plain(name: str) -> list[str]:
    """Equal for two spellings that differ only in letter case and spacing."""
    return unicodedata.normalize("NFC", name).casefold().split()
