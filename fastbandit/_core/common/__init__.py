"""State, random streams, containers and SIMD primitives that all compiled code uses."""
