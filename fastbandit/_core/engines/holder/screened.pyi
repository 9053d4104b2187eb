from typing import final

from fastbandit._core.engines.holder.engine import MisspecifiedEngine
from fastbandit._core.ucb.active_set import ActiveSet

@final
class ScreenedEngine(MisspecifiedEngine):
    @property
    def active_set(self) -> ActiveSet: ...
