"""Variables to read data for, and the data read back as plain lists."""

import numpy as np

from bnlang.data.reading import open_data
from bnlang.model.variable import BOOL, REAL, Domain, Variable


def variables(**domains):
    return [Variable(name, d if isinstance(d, Domain) else Domain(tuple(d))) for name, d in domains.items()]


LOANS = variables(NewJob=BOOL, Grade="123", Income=REAL)


def read(data, model=LOANS, length=None, ignore=()):
    """Each column as a list of states or numbers, with None for a blank."""
    opened = open_data(data, model, ignore)
    columns = {name: [] for name in opened.present}
    for rows in opened.chunks(length):
        assert 0 < rows.count <= (length or rows.count)
        for name, indices in rows.states.items():
            columns[name] += [[*opened.variables[name].states, None][index] for index in indices]
        for name, values in rows.measurements.items():
            columns[name] += [None if np.isnan(value) else value for value in values.tolist()]
    return columns
