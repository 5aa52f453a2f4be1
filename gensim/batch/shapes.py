"""Arithmetic on sizes of one to three dimensions."""

from collections.abc import Iterator, Sequence

Size = tuple[int, ...]
Triple = tuple[int, int, int]


def triple(size: Sequence[int], fill: int = 1) -> Triple:
    """Pads a size to three dimensions with `fill`."""
    x, y, z = (*size, fill, fill)[:3]
    return x, y, z


def trimmed(size: Size) -> Size:
    """Returns `size` without trailing dimensions of 1, so (16, 1, 1) becomes (16,)."""
    return trimmed(size[:-1]) if len(size) > 1 and size[-1] == 1 else size


def rounded_up(global_size: Size, local_size: Size) -> Size:
    """Rounds each dimension of the global size up to a multiple of the local size."""
    return tuple(
        [-(-extent // step) * step for extent, step in zip(global_size, local_size, strict=True)]
    )


def divides(local_size: Sequence[int], global_size: Sequence[int]) -> bool:
    """Returns whether the local size divides the global size. A local size of 0 never does."""
    return all(
        step and extent % step == 0 for extent, step in zip(global_size, local_size, strict=False)
    )


def shapes(choices: Sequence[Sequence[int]], max_items: int) -> Iterator[Size]:
    """Yields every local size that has at most `max_items` work-items in total.

    `choices` lists the allowed values for each dimension, in ascending order.
    """
    for extent in choices[0]:
        if extent > max_items:
            return
        if len(choices) == 1:
            yield (extent,)
        else:
            for rest in shapes(choices[1:], max_items // extent):
                yield (extent, *rest)


def dividing_shapes(global_size: Size, max_items: int) -> Iterator[Size]:
    """Yields every local size of at most `max_items` work-items that divides the global size."""
    return shapes(
        [[n for n in range(1, max_items + 1) if g % n == 0] for g in global_size], max_items
    )
