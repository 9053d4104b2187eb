# Conversion of user input. `name` is the parameter's name in error messages.

# Accepts any real scalar, and an array with one element. NaN and infinity are returned unchanged.
cpdef double as_float(object value, str name) except? -1
# Returns a C-contiguous, aligned float64 ndarray, which may be `values` itself.
cpdef object as_float_array(object values, str name)
