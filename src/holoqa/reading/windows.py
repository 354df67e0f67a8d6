"""Overlapping windows over a long context."""


def windows(n_tokens: int, size: int) -> list[slice]:
    """Cover ``n_tokens`` with the fewest equal windows of at most ``size`` tokens.

    Neighbours share a quarter of ``size``, so a span up to that long lies whole in some window.
    """
    if n_tokens <= size:
        return [slice(0, n_tokens)] if n_tokens else []
    overlap = size // 4
    n_windows = -(-(n_tokens - overlap) // (size - overlap))
    firsts = [index * (n_tokens - overlap) // n_windows for index in range(n_windows + 1)]
    return [slice(firsts[index], firsts[index + 1] + overlap) for index in range(n_windows)]
