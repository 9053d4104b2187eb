# Cython's memoryview support, which setup.py generates once for all modules. Python code uses none of it.
