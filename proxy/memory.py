"""Keeps the process small over a long day."""

import ctypes
import gc


def give_memory_back() -> None:
    """glibc keeps what was freed after a large page or a new filter list, unless it is asked."""
    try:
        ctypes.CDLL(None).malloc_trim(0)
    except (AttributeError, OSError, TypeError):
        return  # other systems give it back by themselves


def settle() -> None:
    """What is loaded by now stays, so no collection need look at it again."""
    give_memory_back()
    gc.freeze()
