from typing_extensions import disjoint_base

@disjoint_base
class NoiseSampler: ...

class ZeroNoiseSampler(NoiseSampler): ...

@disjoint_base
class GaussianSampler(NoiseSampler):
    def __init__(self, scale: float) -> None: ...

class BernoulliSampler(NoiseSampler):
    def __init__(self) -> None: ...

class PoissonSampler(NoiseSampler):
    def __init__(self) -> None: ...

@disjoint_base
class StudentTSampler(NoiseSampler):
    def __init__(self, df: float, scale: float) -> None: ...

@disjoint_base
class ParetoSampler(NoiseSampler):
    def __init__(self, shape: float, scale: float) -> None: ...
