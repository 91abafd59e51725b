"""Sizes past which we refuse, checked before anything is allocated."""

from mha_gui.basics.errors import InputError

MAX_TOKENS = 2048
MAX_WIDTH = 4096
MAX_WEIGHTS = 2**26
MAX_LAYERS = 512
MAX_DEPTH = 8  # of residual layers within one another
MAX_PARAMETERS = 2**27
MAX_HELD_VALUES = 2**28  # over every layer's steps
MAX_CHARACTERS = 2**24
MAX_ARCHIVE_BYTES = 2**31


def memory_text(size: float) -> str:
    for unit in ("bytes", "KiB", "MiB", "GiB", "TiB"):
        if size < 1024:
            return f"{size:.4g} {unit}"
        size /= 1024
    return f"{size:.4g} PiB"


def check_tokens(count: int, field: str = "x") -> None:
    if count > MAX_TOKENS:
        raise InputError(
            f"{field} would have {count:,} tokens; the limit is {MAX_TOKENS:,}. "
            f"Each head's weights would take {memory_text(8 * count**2)}.",
            field,
        )


def check_width(width: int, field: str) -> None:
    if width > MAX_WIDTH:
        raise InputError(
            f"{field} would have a width of {width:,}; the limit is {MAX_WIDTH:,}. "
            f"Each square weight matrix would take {memory_text(8 * width**2)}.",
            field,
        )


def check_text(length: int, field: str) -> None:
    """For a title, description or hint, or for all the labels of one matrix together."""
    if length > MAX_CHARACTERS:
        raise InputError(f"{field} has over {MAX_CHARACTERS:,} characters, which is the limit.", field)


def check_weight_count(heads: int, queries: int, keys: int) -> None:
    count = heads * queries * keys
    if count > MAX_WEIGHTS:
        raise InputError(
            f"{heads:,} heads of {queries:,} x {keys:,} make {count:,} attention weights, which would take "
            f"{memory_text(8 * count)}; the limit is {MAX_WEIGHTS:,}. Use fewer tokens or heads.",
            "num_heads",
        )


def check_layer_count(count: int) -> None:
    if count > MAX_LAYERS:
        raise InputError(f"There would be {count:,} layers; the limit is {MAX_LAYERS:,}.", "layers")


def check_total(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"The layers would hold {count:,} {what}, which take {memory_text(8 * count)}; "
            f"the limit is {limit:,}. Use fewer or smaller layers.",
            "layers",
        )
