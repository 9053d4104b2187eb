"""The protocol for saving and restoring the state of compiled objects.

A state is a dict with literal keys. Its values are bools, ints, floats, arrays, dicts of named columns,
nested states and lists of nested states. A loaded state is untrusted: compiled code does not check bounds, so
every value that is used as an index or a size must be validated.
"""

import reprlib

import numpy as np

TYPE_KEY = "type"

cdef object NO_VALUE = object()


def check_state(condition, message, value=NO_VALUE):
    """Raise ValueError unless `condition`, a bool or an array of bools, is true everywhere.

    `message` names the key and the requirement, as in "pending_count must not be negative". If `value` is
    given, the error reports it. Of an array with the shape of `condition`, it reports the first invalid item.
    """
    if condition is True or np.all(condition):
        return
    if value is not NO_VALUE:
        if np.ndim(condition) and np.shape(value) == np.shape(condition):
            value = np.asarray(value)[np.logical_not(condition)][0]
        message = f"{message}, got {reprlib.repr(value.item() if isinstance(value, np.generic) else value)}"
    raise ValueError(f"the saved state is inconsistent: {message}")


def check_state_index(value, stop, key, start=0):
    """Raise ValueError unless `value`, a number or an array, holds only integers in [start, stop)."""
    is_integer = type(value) is int or value == np.floor(value)
    is_valid = (value >= start) & (value < stop) & is_integer
    if is_valid is not True:
        check_state(is_valid, f"{key} must be an integer in [{start}, {stop})", value)


def check_state_keys(state, state_type, keys):
    """Raise ValueError unless `state` is a dict with the tag `state_type` and exactly these other keys.

    If `state_type` is None, the dict must have no tag.
    """
    expected = set(keys)
    if not isinstance(state, dict):
        check_state(False, f"expected a dict with the keys {sorted(expected)}", state)
    if state_type is not None:
        expected.add(TYPE_KEY)
        tag = state.get(TYPE_KEY)
        if not (isinstance(tag, str) and tag == state_type):
            check_state(False, f"{TYPE_KEY} must be {state_type!r}", tag)
    if state.keys() != expected:
        missing = sorted(expected - state.keys())
        unexpected = sorted(state.keys() - expected, key=str)
        check_state(False, f"{state_type or 'a dict'} has {missing=} and {unexpected=} keys")


def copy_field(value):
    """Return the saved form of an attribute, which shares no memory with it.

    A `Stateful` becomes its state, a tuple of them a list of states, a structured array a dict of named
    columns, and a memoryview an array.
    """
    if isinstance(value, Stateful):
        return value.get_state()
    if isinstance(value, tuple):
        return [component.get_state() for component in value]
    if isinstance(value, (int, float)):
        return value
    array = np.asarray(value)
    if array.dtype.names is None:
        return np.array(array)
    return {name: np.array(array[name]) for name in array.dtype.names}


def validate_field(key, value, template, variable_length=False):
    """Return a saved number, array or dict of columns as a new value for the attribute `template`.

    `value` must have the type, dtype and shape of `copy_field(template)`, and hold no NaN. With
    `variable_length`, its first axis may have any length. `key` is its name in error messages.
    """
    if isinstance(template, (int, float)):
        _check_type(key, value, type(template))
        if value != value:
            check_state(False, f"{key} must not be NaN")
        return value
    template = np.asarray(template)
    if template.dtype.names is None:
        return np.array(_validate_array(key, value, template, variable_length), order="C")
    return _validate_columns(key, value, template, variable_length)


cdef int _check_type(key, value, expected_type) except -1:
    if type(value) is not expected_type:
        check_state(False, f"{key} must have type {expected_type.__name__}", value)
    return 0


cdef object _validate_array(key, value, template, bint variable_length):
    _check_type(key, value, np.ndarray)
    if value.dtype != template.dtype:
        check_state(False, f"{key} must have dtype {template.dtype}, got {value.dtype}")
    expected_shape = template.shape
    if variable_length and value.ndim:
        expected_shape = value.shape[:1] + template.shape[1:]
    if value.shape != expected_shape:
        check_state(False, f"{key} must have shape {expected_shape}", value.shape)
    check_state(value == value, f"{key} must not hold NaN")
    return value


cdef object _validate_columns(key, columns, template, bint variable_length):
    _check_type(key, columns, dict)
    names = template.dtype.names
    if columns.keys() != set(names):
        check_state(False, f"{key} must have the columns {list(names)}, got {list(columns)}")
    for name in names:
        _validate_array(f"{key}.{name}", columns[name], template[name], variable_length)
    lengths = {name: len(columns[name]) for name in names}
    if len(set(lengths.values())) > 1:
        check_state(False, f"the columns of {key} must have equal lengths, got {lengths}")
    records = np.zeros((lengths[names[0]], *template.shape[1:]), template.dtype)
    for name in names:
        records[name] = columns[name]
    return records


cdef class Stateful:
    """An object whose state can be exported, and restored into an object built with the same arguments.

    The result of `set_state` must not depend on the order of `state_fields`. A class whose fields depend on
    each other overrides it: it calls `check_state_keys`, then `set_field` or `validate_field` with literal
    keys in the required order, then `rebuild_caches`.

    Attributes
    ----------
    state_type : str or None
        The literal tag that is stored under the key "type" and checked on loading. None stores no tag.
    state_fields : dict of str to str
        The attribute name for each literal key. Attributes may be renamed freely, and keys may not.
    variable_length_fields : tuple of str
        The keys of arrays whose first axis may have any length.
    """

    state_type = None
    state_fields = {}
    variable_length_fields = ()

    def get_state(self):
        """Return a copy of the state."""
        state = {} if self.state_type is None else {TYPE_KEY: self.state_type}
        for key, attribute in self.state_fields.items():
            state[key] = copy_field(getattr(self, attribute))
        return state

    def set_state(self, state):
        """Validate and restore a result of `get_state`. After an error, the object must not be used."""
        check_state_keys(state, self.state_type, self.state_fields)
        for key in self.state_fields:
            self.set_field(key, state[key])
        self.rebuild_caches()

    def set_field(self, key, value):
        """Validate and restore the saved value of one key of `state_fields`."""
        attribute = self.state_fields[key]
        current = getattr(self, attribute)
        qualified_key = key if self.state_type is None else f"{self.state_type}.{key}"
        if isinstance(current, Stateful):
            current.set_state(value)
        elif isinstance(current, tuple):
            _check_type(qualified_key, value, list)
            if len(value) != len(current):
                check_state(False, f"{qualified_key} must have length {len(current)}", len(value))
            for component, component_state in zip(current, value):
                component.set_state(component_state)
        else:
            variable_length = key in self.variable_length_fields
            setattr(self, attribute, validate_field(qualified_key, value, current, variable_length))

    def rebuild_caches(self):
        """Check every restored value that is used as an index or a size, then recompute unsaved data."""
