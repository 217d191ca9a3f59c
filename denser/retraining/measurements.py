"""Every measurement of a run's models, in the order in which they were made."""

import json
import sqlite3

from denser.retraining.measurement import TestReport
from denser.store.database import insert

Key = tuple[tuple[int, ...], str, int]  # the retrainings' ids, the split, and the augmented copies


class Measurements:
    """Measuring an ensemble scores each member too. Those scores are kept, but not as asked for."""

    def __init__(self) -> None:
        self.reports: dict[Key, TestReport] = {}
        self.asked: dict[Key, None] = {}  # an ordered set
        self._last_row = 0

    def read(self, database: sqlite3.Connection) -> None:
        """Catch up with the store."""
        query = "SELECT id, members, split, copies, report FROM trials WHERE id > ? ORDER BY id"
        rows = database.execute(query, [self._last_row]).fetchall()
        keys = [(tuple(json.loads(row[1])), row[2], row[3]) for row in rows]
        members = written_with_an_ensemble(keys)
        for index, (key, row) in enumerate(zip(keys, rows, strict=True)):
            self.reports[key] = TestReport.model_validate_json(row[4])
            if json.loads(row[4]).get("asked", index not in members):
                self.asked[key] = None
            self._last_row = row[0]

    @staticmethod
    def write(database: sqlite3.Connection, key: Key, report: TestReport, asked: bool) -> None:
        members, split, copies = key
        text = json.dumps(report.model_dump() | {"asked": asked})
        row = {"members": json.dumps(members), "split": split, "copies": copies, "report": text}
        insert(database, "trials", row)


def written_with_an_ensemble(keys: list[Key]) -> set[int]:
    """Format 1 does not say what was asked for. It wrote members in order, then their ensemble."""
    found = set()
    for index, (members, split, copies) in enumerate(keys):
        before = index - 1
        for id in reversed(members) if len(members) > 1 else ():
            if before >= 0 and keys[before] == ((id,), split, copies):
                found.add(before)
                before -= 1
    return found
