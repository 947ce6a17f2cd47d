"""The records of a calibration run's points that are not fitted."""

import numpy as np

from engine import Bools, Floats, Ints, Notice, lazy
from tuiapp.tables.options import ROLES
from tuiapp.tables.phrases import quoted
from tuiapp.tables.roles import (
    QC,
    STANDARD,
    UNKNOWN,
    Measurement,
    is_position,
    naming_columns,
    odd_role,
)
from tuiapp.tables.selection.dilutions import dilutions_of, mentioning_dilution
from tuiapp.tables.selection.points import Points
from tuiapp.tables.table import Column


class Measurements:
    def __init__(self, points: Points) -> None:
        self._points = points
        self.dilution: Column | None = None
        self._dilutions: Floats | None = None
        if found := dilutions_of(points):
            self.dilution, self._dilutions = found

    def of_role(self, role: int) -> tuple[Measurement, ...]:
        return self._records(self._points.measured & (self._points.roles == role))

    def unread(self) -> tuple[Measurement, ...]:
        """The standards and QCs with a nominal value and no reading, and unknowns whose reading failed."""
        points, x = self._points, self._points.chosen.x_column
        if x is None:
            return ()
        nominal = np.isin(points.roles, (STANDARD, QC)) & ~np.isnan(points.values(x))[:, None]
        # An empty cell beside other replicates, or for an unknown, is a reading that was never made.
        tried = ~np.column_stack([(term.numeric or term.factors)[0].empty for term in points.chosen.ys])
        expected = nominal if points.width == 1 else nominal & tried
        failed = (
            (expected | ((points.roles == UNKNOWN) & tried)) & ~np.isfinite(points.y) & points.sound[:, None]
        )
        return self._records(failed)

    def sample(self, row: int) -> str:
        """The label that a row shares with its replicates. A row without one is a sample of its own."""
        points = self._points
        label = " ".join(filter(None, (column.cell(row) for column in self._naming)))
        if label and (points.chosen.sample or not all(shared[codes[row]] for codes, shared in self._shared)):
            return label
        first = row if points.firsts is None else int(points.firsts[row])
        if any(column.cell(first) for column in self._positions):
            return points.label(first)
        return f"line {points.table.lines[first]}"

    def notes(self) -> list[Notice]:
        points, chosen, notes = self._points, self._points.chosen, []
        if (role := points.role_column) and (points.roles != STANDARD).any():
            text = f"{role.name} gives each row's role, and only the standards are fitted."
            notes.append(Notice(text, "roles", column=role.name))
        if not role and chosen.x_column and chosen.choice.role is None:
            for column in points.table.text_columns:
                if column is not chosen.by and (label := odd_role(column)):
                    text = f"{quoted(label)} in {column.name} is not a role, so the column gives no roles."
                    notes.append(Notice(text, "odd-role", column=column.name))
        if self.dilution is None:
            for column in mentioning_dilution(points):
                if ((points.roles == UNKNOWN).any(axis=1) & ~column.blank & (column.values != 1)).any():
                    text = f"Results are not multiplied by {column.name}."
                    notes.append(Notice(text, "dilution", column=column.name))
        elif not chosen.dilution:
            text = f"{self.dilution.name} gives each sample's dilution, and results are multiplied by it."
            notes.append(Notice(text, "diluted", column=self.dilution.name))
        return notes

    @lazy
    def _shared(self) -> list[tuple[Ints, Bools]]:
        """For each naming column, its codes and the labels that name no sample, being those of several x."""
        points, x, found = self._points, self._points.chosen.x_column, []
        rows = np.flatnonzero(points.fitted.any(axis=1))
        values = points.values(x)[rows] if x else rows
        for labels, codes in (column.levels for column in self._naming):
            low, high = np.full(len(labels) + 1, np.inf), np.full(len(labels) + 1, -np.inf)
            np.minimum.at(low, codes[rows], values)
            np.maximum.at(high, codes[rows], values)
            found.append((codes, np.append((high > low)[:-1], True)))
        return found

    @lazy
    def _positions(self) -> list[Column]:
        return list(filter(is_position, self._points.table.text_columns))

    @lazy
    def _naming(self) -> list[Column]:
        points, chosen = self._points, self._points.chosen
        if chosen.sample:
            return [points.column(chosen.sample)]
        others = [c for c in points.table.text_columns if c not in (chosen.by, self.dilution)]
        return [points.column(column) for column in naming_columns(others, points.role_column)]

    def _records(self, chosen: Bools) -> tuple[Measurement, ...]:
        return tuple(map(self._record, np.flatnonzero(chosen).tolist()))

    def _record(self, point: int) -> Measurement:
        points, chosen, table = self._points, self._points.chosen, self._points.table
        row, k = divmod(point, points.width)
        role, y, sources = int(points.roles[row, k]), float(points.y[row, k]), chosen.ys[k].numeric
        x = points.values(chosen.x_column)[row] if chosen.x_column and role != UNKNOWN else np.nan
        weight = points.column(chosen.weights).values[row] if chosen.weights else np.nan
        group = -1 if points.groups is None else int(points.groups[row])
        return Measurement(
            row=row,
            line=int(table.lines[row]),
            label=points.label(row),
            y=y if np.isfinite(y) else np.nan,
            weight=None if np.isnan(weight) else float(weight),
            group=None if group < 0 else group,
            part=points.part(point),
            role=ROLES[role],
            sample=self.sample(row),
            dilution=1.0 if self._dilutions is None else float(self._dilutions[row]),
            x=None if np.isnan(x) else float(x),
            reading=float(sources[0].values[row]) if len(sources) == 1 else y,
        )
