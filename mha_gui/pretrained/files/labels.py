"""Readable labels for tokens, which are runs of bytes and may hold only part of a character."""

import unicodedata
from collections.abc import Sequence

_VISIBLE = {"\n": "↵", "\r": "\\r", "\t": "⇥"}


def token_labels(pieces: Sequence[bytes]) -> tuple[str, ...]:
    """A character split over tokens shows in each of them, as 猫[1/2] and 猫[2/2]."""
    owners = [token for token, piece in enumerate(pieces) for _ in piece]
    labels = [""] * len(pieces)
    start = 0
    for character in b"".join(pieces).decode(errors="surrogateescape"):
        end = start + len(character.encode(errors="surrogateescape"))
        sharing = sorted(set(owners[start:end]))
        for part, token in enumerate(sharing, 1):
            labels[token] += _visible(character) + (f"[{part}/{len(sharing)}]" if len(sharing) > 1 else "")
        start = end
    return tuple(label if label.strip(" ") else "␣" * len(label) or "∅" for label in labels)


def _visible(character: str) -> str:
    if "\udc80" <= character <= "\udcff":  # a byte that belongs to no whole character
        return f"<0x{ord(character) - 0xDC00:02X}>"
    if character != " " and unicodedata.category(character) in ("Cc", "Cf", "Zs", "Zl", "Zp"):
        return _VISIBLE.get(character, f"<U+{ord(character):04X}>")
    return character
