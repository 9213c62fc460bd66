"""The limits on a draw's work and on a fragment's loops, and how both are counted."""

# In a launch's units of cost. Systems reset a GPU whose draw takes about two seconds, and this much is a
# small part of that on a phone.
MOST_COST_IN_A_DRAW = 2**29


def rectangles(width: int, height: int, cost: int) -> list[tuple[range, range]]:
    """The columns and rows of each draw that covers a layer, for a fragment's cost.

    Sides are even, because fragments run in squares of four.
    """
    fragments = max(4, MOST_COST_IN_A_DRAW // cost)
    if width * height <= fragments:
        return [(range(width), range(height))]
    across = min(width, fragments // 2 & ~1)
    down = max(2, fragments // across & ~1)
    return [
        (range(x, min(x + across, width)), range(y, min(y + down, height)))
        for y in range(0, height, down)
        for x in range(0, width, across)
    ]
