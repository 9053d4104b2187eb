"""Dense linear algebra: inlined loops for one round, and LAPACK for factorizations."""
