"""Many rows in one statement, passed as one JSON parameter.

The driver takes the interpreter lock again for every row of an `executemany`, which makes a database thread crawl
while the event loop is busy. One statement does all of its work without the lock.
"""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import orjson
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Insert,
    Select,
    Table,
    Text,
    bindparam,
    insert,
    literal_column,
    select,
    true,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeEngine


class _Elements(FunctionElement[Any]):
    name = "elements"
    inherit_cache = True


@compiles(_Elements, "sqlite")
def _sqlite_elements(element: _Elements, compiler: SQLCompiler, **options: Any) -> str:
    return f"json_each({compiler.process(element.clauses, **options)})"


@compiles(_Elements, "postgresql")
def _postgresql_elements(element: _Elements, compiler: SQLCompiler, **options: Any) -> str:
    return f"json_array_elements(CAST({compiler.process(element.clauses, **options)} AS json))"


class _Item(FunctionElement[Any]):
    """One position of a row; the arguments are the row and the index."""

    inherit_cache = True


@compiles(_Item, "sqlite")
def _sqlite_item(element: _Item, compiler: SQLCompiler, **options: Any) -> str:
    row, index = (compiler.process(clause, **options) for clause in element.clauses)
    return f"json_extract({row}, '$[{index}]')"


@compiles(_Item, "postgresql")
def _postgresql_item(element: _Item, compiler: SQLCompiler, **options: Any) -> str:
    row, index = (compiler.process(clause, **options) for clause in element.clauses)
    return f"({row} ->> {index})"


def given_rows(**columns: TypeEngine[Any]) -> Select[Any]:
    """Selects the `rows` parameter, a JSON array of arrays. A nested array or object arrives as its text."""
    source = _Elements(bindparam("rows", type_=Text)).table_valued("value", name="given")
    items = (_Item(source.c.value, literal_column(str(index))) for index in range(len(columns)))
    return select(*(item.cast(kind).label(name) for item, (name, kind) in zip(items, columns.items(), strict=True)))


def rows_of(table: Table, names: Sequence[str]) -> Select[Any]:
    return given_rows(**{name: table.c[name].type for name in names})


def encode(rows: Iterable[Sequence[Any]]) -> dict[str, str]:
    return {"rows": orjson.dumps(rows if isinstance(rows, list) else list(rows), default=tuple).decode()}


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """`column IN values`, for any number of values."""
    kind = Text() if isinstance(column.type, Text) else BigInteger()
    return column.in_(given_rows(value=kind).params(encode([value] for value in values)))


@lru_cache(maxsize=256)
def _insert(table: Table, names: tuple[str, ...]) -> Insert:
    return insert(table).from_select(names, rows_of(table, names))


def insert_rows(connection: Connection, table: Table, names: tuple[str, ...], rows: Sequence[Sequence[Any]]) -> None:
    # The database pays for each value that it picks out of the JSON, so columns that are all null are left out.
    columns = {
        name: cells
        for name, cells in zip(names, zip(*rows, strict=True), strict=False)
        if cells.count(None) < len(cells)
    }
    if columns:
        connection.execute(_insert(table, tuple(columns)), encode(zip(*columns.values(), strict=True)))


@cache
def _upsert(table: Table, dialect: str) -> Insert:
    names = table.c.keys()
    # Without a WHERE, SQLite reads ON CONFLICT as part of a join.
    source = rows_of(table, names).where(true())
    statement = import_module(f"sqlalchemy.dialects.{dialect}").insert(table).from_select(names, source)
    changes = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    upsert: Insert = statement.on_conflict_do_update(index_elements=table.primary_key.columns.keys(), set_=changes)
    return upsert


def upsert_rows(connection: Connection, table: Table, rows: Iterable[Sequence[Any]]) -> None:
    """Each row has all of the table's columns, in order."""
    connection.execute(_upsert(table, connection.dialect.name), encode(rows))
