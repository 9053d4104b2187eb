"""Builds the compiled core. Set FASTBANDIT_BOUNDS_CHECKS=1 to check every array index."""

import os
from pathlib import Path

import numpy as np
from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("FASTBANDIT_BOUNDS_CHECKS") == "1"
NUMPY = Path(np.get_include()).parent.parent
SHARED = "fastbandit._core._runtime"  # Cython's memoryview support, compiled once for all modules


def extension(name: str, source: str) -> Extension:
    return Extension(
        name,
        [source],
        include_dirs=[np.get_include()],
        library_dirs=[str(NUMPY / "random" / "lib"), str(NUMPY / "_core" / "lib")],
        libraries=["npyrandom", "npymath", "m"],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        extra_compile_args=[
            "-O3",
            "-g0",
            "-fno-math-errno",
            "-fno-trapping-math",
            "-fno-wrapv",
            "-Wno-psabi",
        ],
    )


modules = [
    extension(".".join(path.with_suffix("").parts), str(path))
    for path in sorted(Path("fastbandit/_core").rglob("*.pyx"))
]
setup(
    ext_modules=cythonize(
        [*modules, extension(SHARED, "fastbandit/_core/_runtime.c")],
        build_dir="build/checked" if CHECKED else "build/fast",
        shared_utility_qualified_name=SHARED,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "cpow": True,
            "auto_pickle": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
