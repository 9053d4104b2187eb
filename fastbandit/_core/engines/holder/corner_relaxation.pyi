from typing import final

from fastbandit._core.engines.holder.engine import MisspecifiedEngine

@final
class CornerRelaxationEngine(MisspecifiedEngine): ...
