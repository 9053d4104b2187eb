from typing import final

@final
class IndexEvaluator:
    def __init__(self, feature_count: int, max_candidate_count: int, epsilon: float) -> None: ...
