from typing import final

@final
class Ranking:
    def __init__(self, size: int) -> None: ...
