"""Arithmetic on sizes of one to three dimensions."""

from collections.abc import Iterator, Sequence

Size = tuple[int, ...]
Triple = tuple[int, int, int]


def triple(size: Sequence[int], fill: int = 1) -> Triple:
    """Gives a size in three dimensions, with `fill` for those that it lacks."""
    x, y, z = (*size, fill, fill)[:3]
    return x, y, z


def trimmed(size: Size) -> Size:
    """Gives `size` without its trailing ones."""
    return trimmed(size[:-1]) if len(size) > 1 and size[-1] == 1 else size


def rounded_up(global_size: Size, local_size: Size) -> Size:
    """Gives the least global size, at or above this one, that the local size divides."""
    return tuple(
        [-(-extent // step) * step for extent, step in zip(global_size, local_size, strict=True)]
    )


def divides(local_size: Sequence[int], global_size: Sequence[int]) -> bool:
    """Whether each extent is a multiple of the local size's. A zero divides nothing."""
    return all(
        step and extent % step == 0 for extent, step in zip(global_size, local_size, strict=False)
    )


def shapes(choices: Sequence[Sequence[int]], most_items: int) -> Iterator[Size]:
    """Gives every shape of at most `most_items` work-items.

    Each extent is one of its dimension's `choices`, which must ascend.
    """
    for extent in choices[0]:
        if extent > most_items:
            return
        if len(choices) == 1:
            yield (extent,)
        else:
            for rest in shapes(choices[1:], most_items // extent):
                yield (extent, *rest)


def dividing_shapes(global_size: Size, most_items: int) -> Iterator[Size]:
    """Gives every local size of at most `most_items` that divides the global size."""
    return shapes(
        [[n for n in range(1, most_items + 1) if g % n == 0] for g in global_size], most_items
    )
