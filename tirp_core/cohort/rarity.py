"""How many entities must share a text or a value before a model may keep it."""


def fewest_holders(groups: int) -> int:
    """What fewer groups have is rare: there is nothing to learn from it, and it might identify them."""
    if groups < 10:
        return 1 if groups < 4 else 2
    return min(max(groups // 100, 3), 10)
