"""Compares query_table with native SQLite, on tables that other programs saved in every way.

usage: tables.py FILECELL
"""

import csv
import datetime
import gzip
import io
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from decimal import Decimal
from pathlib import Path

import docx
import openpyxl
import pyarrow
import pyarrow.parquet

FILECELL = os.path.abspath(sys.argv.pop(1))
HEADER = ["Vendor", "Code", "Day", "Units", "Amount"]
VENDORS = ["Müller, Söhne", 'The "Best" Co', "O'Hara; Ltd", "東京商事", "Ωmega"]
QUERIES = [
    "select * from t",
    "select Vendor, strftime('%Y-%m', Day), count(*), sum(Amount) from t group by 1, 2",
    "select Code, avg(Units), max(Day) from t where Amount < 0 group by 1",
    "select Amount / Units, sum(Units) over (order by Day, Code, Units) from t order by 2, 1",
]


def generate(seed):
    rng = random.Random(seed)

    def row():
        day = datetime.date(2025, 1, 1) + datetime.timedelta(rng.randrange(400))
        amount = Decimal(rng.randrange(-200_000, 900_000)) / 100
        units = rng.randrange(1, 50) if rng.random() < 0.9 else None
        return [rng.choice(VENDORS), f"{rng.randrange(900):05}", day, units, amount]

    return [row() for _ in range(rng.randrange(30, 90))]


def plain(rows):
    return [
        [vendor, code, str(day), units, float(amount)] for vendor, code, day, units, amount in rows
    ]


def spelled(rows, date="%F", amount=str):
    return [
        [v, c, d.strftime(date), "" if u is None else str(u), amount(a)] for v, c, d, u, a in rows
    ]


def as_csv(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def in_pounds(amount):
    return f"£{amount:,.2f}" if amount >= 0 else f"(£{-amount:,.2f})"


def in_euros(amount):
    return f"{amount:,.2f} €".translate(str.maketrans(",.", ".,"))


def fill(database, rows):
    columns = "Vendor text, Code text, Day text, Units integer, Amount real"
    database.execute(f"create table if not exists t ({columns})")
    database.executemany("insert into t values (?, ?, ?, ?, ?)", plain(rows))
    database.commit()
    return database


def save_texts(folder, rows):
    table, total = [HEADER, *spelled(rows)], sum(row[4] for row in rows)
    objects = [dict(zip(HEADER, row, strict=True)) for row in plain(rows)]
    report = [["Purchases"], [], HEADER, *spelled(rows, "%d %b %Y", in_pounds)]
    report[9:9] = [[], [""] * 5]
    files = {
        "clean.csv": as_csv(table, lineterminator="\n"),
        "clean.csv.gz": gzip.compress(as_csv(table)),
        "bom.csv": as_csv(table, "utf-8-sig", quoting=csv.QUOTE_ALL),
        "mac.csv": as_csv(table, lineterminator="\r").rstrip(),
        "unicode.txt": as_csv(table, "utf-16", delimiter="\t"),
        "bars.txt": as_csv(table, delimiter="|"),
        "padded.csv": as_csv([[f" {cell} " for cell in row] + ["", ""] for row in table]),
        "german.csv": as_csv([HEADER, *spelled(rows, "%d.%m.%Y", in_euros)], delimiter=";"),
        "american.csv": as_csv([HEADER, *spelled(rows, "%-m/%-d/%Y", "${:,}".format)]),
        "report.csv": as_csv(
            [*report, ["Total", "", "", "", in_pounds(total)], [], ["Source: us"]]
        ),
        "list.json": json.dumps(objects, indent=1).encode(),
        "keyed.json": json.dumps({"count": len(rows), "rows": objects}).encode(),
        "lines.jsonl": "\r\n".join(json.dumps(row, ensure_ascii=False) for row in objects).encode(),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)


def save_documents(folder, rows):
    for name, cells in [("typed", rows), ("texts", spelled(rows))]:
        book = openpyxl.Workbook()
        for row in [[None, "Purchases"], [], *([None, *row] for row in [HEADER, *cells])]:
            book.active.append(row)
        book.active.append([None, "Total", None, None, None, sum(row[4] for row in rows)])
        for cell in book.active["F"]:
            cell.number_format = '"£"#,##0;("£"#,##0)'
        book.active.row_dimensions[7].hidden = True
        book.save(folder / f"{name}.xlsx")
    document = docx.Document()
    table = document.add_table(0, len(HEADER))
    for row in [HEADER, *spelled(rows, "%B %-d, %Y", in_pounds)]:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.save(folder / "table.docx")


def save_databases(folder, rows):
    fill(sqlite3.connect(folder / "plain.db"), rows).close()
    table = pyarrow.table(dict(zip(HEADER, map(list, zip(*rows, strict=True)), strict=True)))
    for codec in ["snappy", "gzip", "zstd"]:
        pyarrow.parquet.write_table(table, folder / f"{codec}.parquet", 25, compression=codec)
    types = [
        pyarrow.string(),
        pyarrow.string(),
        pyarrow.timestamp("ns"),
        pyarrow.int8(),
        pyarrow.float64(),
    ]
    table = table.cast(pyarrow.schema(zip(HEADER, types, strict=True)))
    pyarrow.parquet.write_table(table, folder / "pandas.parquet")


class Tables(unittest.TestCase):
    def setUp(self):
        self.base = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.root = self.base / "ws"
        self.root.mkdir()

    def query(self, path, sql, *flags):
        command = [FILECELL, "call", "query_table", f"path={path}", f"sql={sql}", *flags]
        command += ["--workspace", self.root, "--state", self.base / "state"]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        return ran.stdout + ran.stderr

    def assert_rows(self, answer, wanted):
        lines = answer.splitlines()
        self.assertIn(f"{len(wanted)} rows.", lines, answer)
        for line, row in zip(lines[1:], wanted, strict=False):
            for cell, value in zip(line.split("\t"), row, strict=True):
                if isinstance(value, int | float):
                    self.assertAlmostEqual(float(cell), value, 7, line)
                else:
                    self.assertEqual(cell, value or "NULL")

    def test_every_way_of_saving_gives_what_sqlite_gives(self):
        for seed in range(3):
            rows = generate(seed)
            for save in [save_texts, save_documents, save_databases]:
                (self.root / str(seed)).mkdir(exist_ok=True)
                save(self.root / str(seed), rows)
            native = fill(sqlite3.connect(":memory:"), rows)
            self.addCleanup(native.close)
            for file in sorted((self.root / str(seed)).iterdir()):
                for sql in QUERIES:
                    with self.subTest(seed=seed, file=file.name, sql=sql):
                        answer = self.query(f"{seed}/{file.name}", sql)
                        self.assert_rows(answer, native.execute(sql).fetchall())

    def test_what_was_decided_about_a_sheet_is_said(self):
        save_documents(self.root, generate(0))
        answer = self.query("typed.xlsx", "select sum(Amount) from Sheet")
        for word in ["hidden", "Total", "row 3"]:
            self.assertIn(word, answer)

    def test_a_sheet_and_a_database_join_by_their_paths(self):
        rows = generate(0)
        save_documents(self.root, rows)
        save_databases(self.root, rows)
        sql = 'select * from "typed.xlsx/Sheet" except select * from "plain.db"'
        self.assertIn("\n0 rows.", self.query("gzip.parquet", sql))

    def test_a_log_gives_its_committed_rows_and_no_others(self):
        database, rows = sqlite3.connect(self.root / "live.db"), generate(0)
        self.addCleanup(database.close)
        database.executescript("pragma journal_mode = wal; pragma cache_size = 1")
        fill(database, rows * 20).execute("pragma wal_checkpoint(restart)")
        fill(database, rows)
        database.executemany("insert into t values (?, ?, ?, ?, ?)", plain(rows * 50))
        self.assertIn(f"\n{21 * len(rows)}\n", self.query("live.db", "select count(*) from t"))
        self.assertIn("write-ahead log", self.query("live.db", "select 1", "--deny", "*-wal"))

    def test_a_change_that_was_cut_short_is_not_read(self):
        database, rows = sqlite3.connect(self.base / "cut.db"), generate(0)
        self.addCleanup(database.close)
        fill(database, rows * 50).execute("pragma cache_size = 1")
        database.execute("update t set Amount = 0")
        for name in ["cut.db", "cut.db-journal"]:
            shutil.copy(self.base / name, self.root)
        self.assertIn("error[unavailable]", self.query("cut.db", "select sum(Amount) from t"))

    def test_a_database_is_read_in_place(self):
        with sqlite3.connect(self.root / "big.db") as database:
            database.execute("create table t (data)")
            database.executemany("insert into t values (zeroblob(?))", [[1000]] * 60_000)
        database.close()
        answer = self.query(
            "big.db", "select sum(length(data)) from t", "--limit=decoder-memory=24MiB"
        )
        self.assertIn("\n60000000\n", answer)


if __name__ == "__main__":
    unittest.main()
