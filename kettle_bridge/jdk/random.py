"""`java.util.Random`, whose numbers follow from its seed."""

_MULTIPLIER, _SIZE = 0x5DEECE66D, 2**48


class Random:
    def __init__(self, seed: int) -> None:
        self._state = (seed ^ _MULTIPLIER) % _SIZE

    def next_double(self) -> float:
        return ((self._bits(26) << 27) + self._bits(27)) / 2**53

    def _bits(self, count: int) -> int:
        self._state = (self._state * _MULTIPLIER + 0xB) % _SIZE
        return self._state >> (48 - count)
