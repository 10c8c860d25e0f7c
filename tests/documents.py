"""Has other programs open what filecell wrote and edited.

usage: documents.py FILECELL [FOLDER...]. The Office files in any folders are edited as the fixtures are.
Needs qpdf, poppler and LibreOffice.
"""

import contextlib
import datetime
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import docx
import openpyxl
import pptx
import pypdf
from docx.oxml import parse_xml
from openpyxl.styles import Protection
from openpyxl.worksheet.formula import ArrayFormula
from reportlab.pdfgen.canvas import Canvas

FILECELL = os.path.abspath(sys.argv[1])
FIXTURES = Path(__file__).resolve().parent / "fixtures"
FOLDERS = [FIXTURES, *(Path(folder).resolve() for folder in sys.argv[2:])]
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
WORDS = [
    "Łódź",
    "Ωμέγα",
    "привет",
    "a&b",
    "x<y",
    "it's",
    "=1+1",
    "{PAGE}",
    "fine",
    "offer",
    "long" * 4,
]


def run(*command):
    return subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")


def parts(path):
    with zipfile.ZipFile(path) as package:
        return {name: package.read(name) for name in package.namelist()}


def opens(path):
    """Some fixtures have only the parts that filecell reads."""
    opener = {"docx": docx.Document, "pptx": pptx.Presentation, "xlsx": openpyxl.load_workbook}
    with contextlib.suppress(Exception):
        return opener[path[-4:]](path) is not None
    return False


def generate(seed):
    """Gives Markdown, the words in it, and the cells of its tables."""
    rng, said, tables = random.Random(seed), [], []

    def phrase(most):
        words = rng.choices(WORDS, k=rng.randint(1, most))
        said.extend(words)
        return " ".join(
            rng.choice(["{}", "{}", "**{}**", "*{}*", "`{}`"]).format(word) for word in words
        )

    def table():
        lines, cells = [], []
        for _ in range(rng.randint(2, 6)):
            start, number = len(said), str(rng.randrange(-999, 9999)) if cells else "Sum"
            lines.append(f"| {phrase(4)} | {number} |")
            cells.append([" ".join(said[start:]), number])
            said.append(number)
        tables.append(cells)
        return "\n".join([lines[0], "|-|-|", *lines[1:]])

    makers = [
        lambda: "#" * rng.randint(1, 4) + " " + phrase(4),
        lambda: phrase(120),
        lambda: f"- {phrase(30)}\n  - {phrase(5)}\n- {phrase(5)}",
        lambda: "> " + phrase(40),
        table,
    ]
    return "\n\n".join(make() for make in [*rng.choices(makers, k=25), table]), said, tables


class Documents(unittest.TestCase):
    def setUp(self):
        self.base = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.root = self.base / "ws"
        self.root.mkdir()
        self.enterContext(contextlib.chdir(self.root))

    def attempt(self, tool, **arguments):
        words = [
            f"{key}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in arguments.items()
        ]
        command = [FILECELL, "call", tool, *words, "--allow-write", "--state", self.base / "state"]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        return ran.stdout + ran.stderr

    def call(self, tool, **arguments):
        answer = self.attempt(tool, **arguments)
        self.assertNotIn("error[", answer)
        return answer

    def replace(self, path, old, new):
        return self.attempt("edit_file", path=path, edits=[{"old_text": old, "new_text": new}])

    def set(self, path, values):
        return self.attempt(
            "edit_file",
            path=path,
            edits=[{"at": at, "new_text": text} for at, text in values.items()],
        )

    def libreoffice(self, kind, path):
        # A new profile has no update check due, and a conversion opens no window that would start one.
        profile = f"-env:UserInstallation=file://{self.base}/profile"
        run("soffice", profile, "--headless", "--convert-to", kind, "--outdir", self.base, path)
        return (self.base / path).with_suffix("." + kind)

    def test_generated_markdown_comes_back_from_each_format(self):
        for seed in range(6):
            markdown, words, tables = generate(seed)
            for kind in ["docx", "pdf", "xlsx"]:
                self.call("write_file", path=f"{seed}.{kind}", content=markdown)
            word = docx.Document(f"{seed}.docx")
            paragraphs = word.element.body.xpath(".//w:p")
            self.assertEqual(" ".join(paragraph.text for paragraph in paragraphs).split(), words)
            self.assertEqual(
                [
                    [[cell.text for cell in row.cells] for row in table.rows]
                    for table in word.tables
                ],
                tables,
            )
            sheets = openpyxl.load_workbook(f"{seed}.xlsx").worksheets[: len(tables)]
            self.assertEqual(
                [[[str(cell) for cell in row] for row in sheet.values] for sheet in sheets], tables
            )
            self.assertFalse(
                any(cell.data_type == "f" for sheet in sheets for row in sheet for cell in row)
            )
            run("qpdf", "--check", f"{seed}.pdf")
            # By its tags, which leave out page numbers and repeated headers.
            tagged = "".join(
                re.findall(
                    r'^ *"(.*)"$', run("pdfinfo", "-struct-text", f"{seed}.pdf"), re.MULTILINE
                )
            )
            self.assertEqual(re.sub(r"[\s•–]", "", tagged), "".join(words))

    def test_a_report_has_styles_bookmarks_and_page_numbers(self):
        shutil.copy(FIXTURES / "sideways.jpg", "photo.jpg")
        rows = "".join(f"| Town {number} | {number}.50 |\n" for number in range(70))
        report = f"# Report\n\n![A photo](photo.jpg)\n\n## Towns\n\n3. Pack\n4. Seal\n\n| Place | Sum |\n|-|-|\n{rows}"
        for kind in ["docx", "pdf"]:
            self.call("write_file", path=f"a.{kind}", content=report)
        word = docx.Document("a.docx")
        self.assertEqual(
            [paragraph.style.name for paragraph in word.paragraphs[:4]],
            ["Heading 1", "Normal", "Heading 2", "List Paragraph"],
        )
        self.assertEqual(len(word.inline_shapes), 1)
        top, [inner] = pypdf.PdfReader("a.pdf").outline
        self.assertEqual([top.title, inner.title], ["Report", "Towns"])
        for pdf in ["a.pdf", self.libreoffice("pdf", "a.docx")]:
            pages = run("pdftotext", "-layout", pdf, "-").split("\f")
            self.assertRegex(pages[0], r"4\.\s+Seal")
            self.assertRegex(pages[1], r"(?s)^\s*Place\s+Sum.*\n\s+2\s*$")

    def test_a_workbook_is_typed_and_calculated_on_opening(self):
        table = "| Day | Code | Sum |\n|-|-|-|\n| 2026-03-25 | 007 | £1,200.50 |\n| | | [=C2*2] |"
        self.call("write_file", path="a.xlsx", content="# Q1/Q2\n" + table)
        sheet = openpyxl.load_workbook("a.xlsx", data_only=True)["Q1-Q2"]
        self.assertEqual(
            list(sheet.values)[1:],
            [(datetime.datetime(2026, 3, 25), "007", 1200.5), (None, None, None)],
        )
        self.assertEqual(sheet["C3"].number_format, '"£"#,##0.00')
        self.assertIn(",,2401", self.libreoffice("csv", "a.xlsx").read_text())

    def test_an_edit_changes_only_the_parts_that_it_must(self):
        files = [
            file
            for folder in FOLDERS
            for file in sorted(folder.rglob("*.???x"))
            if zipfile.is_zipfile(file)
        ]
        edited = 0
        for file in files:
            with self.subTest(file=file.name):
                name = shutil.copy(file, "a" + file.suffix)
                os.chmod(name, 0o644)
                before, answer = parts(name), self.edit_somewhere(name)
                after = parts(name)
                if "error[" in answer:
                    self.assertEqual(before, after)
                    print(file.name, answer[:230], file=sys.stderr)
                    continue
                edited += 1
                changed = [part for part in before if before[part] != after.get(part)]
                allowed = r"(document\d*|(notesS|s)lide\d+|(head|foot)er\d+|notes|sheet\d*|workbook)\.xml$"
                self.assertEqual([part for part in changed if not re.search(allowed, part)], [])
                self.assertEqual(len(changed) == 1 or "recalculated" in answer, True, changed)
                for part in changed:
                    ElementTree.fromstring(after[part])
                self.assertIn(
                    "Zebra", self.call("search", path=name, pattern="Zebra", files_only=False)
                )
                self.assertEqual(opens(name), opens(str(file)))
        self.assertGreater(edited, 0.7 * len(files))

    def edit_somewhere(self, name):
        if name.endswith("xlsx"):
            advice = re.search(r"such as (.*)B3\. ", self.replace(name, "a", "b"))
            return self.set(name, {f"{advice[1] if advice else ''}AB2": "Zebra"})
        answer = "error[no words]"
        for words in re.findall(
            r"[^\W\d_]{3,}(?: [^\W\d_]+){0,2}", self.attempt("read", path=name)
        )[:25]:
            if "error[" not in (answer := self.replace(name, words, words + " Zebra")):
                break
        return answer

    def test_new_words_take_the_format_of_the_old(self):
        word = docx.Document()
        paragraph = word.add_paragraph("Start on ")
        paragraph.add_run("1 Ma").bold = True
        paragraph.add_run("rch").bold = True
        paragraph.add_run(", at nine.").italic = True
        paragraph._p.append(
            parse_xml(
                f'<w:fldSimple {WORD} w:instr="DATE"><w:r><w:t>Today</w:t></w:r></w:fldSimple>'
            )
        )
        word.save("a.docx")
        self.replace("a.docx", "on 1 March, at nine", "on 2 April, at ten")
        runs = [
            (run.text, run.bold, run.italic)
            for run in docx.Document("a.docx").paragraphs[0].runs
            if run.text
        ]
        self.assertEqual(
            runs, [("Start on ", None, None), ("2 April", True, None), (", at ten.", None, True)]
        )
        self.assertIn("result of a field", self.replace("a.docx", "Today", "Now"))
        with zipfile.ZipFile("a.docx", "a") as package:
            package.writestr("_xmlsignatures/sig1.xml", "<a/>")
        self.assertIn("signed", self.replace("a.docx", "ten", "two"))

    def test_an_edit_is_tracked_where_the_file_tracks(self):
        word = docx.Document()
        word.add_paragraph("Pay in thirty days.")
        word.add_paragraph("No refunds.")
        word.add_paragraph("The end.")
        word.settings.element.append(parse_xml(f"<w:trackRevisions {WORD}/>"))
        word.save("a.docx")
        marked = "Pay in [deleted by filecell: thirty][inserted by filecell: ninety] days."
        self.assertIn(marked, self.replace("a.docx", "thirty", "ninety"))
        self.assertIn(marked, self.call("read", path="a.docx"))
        for old, new in [("ninety days.", "ninety full days.\n\nIn euros."), ("No refunds.", "")]:
            self.assertNotIn("error[", self.replace("a.docx", old, new))
        shown = self.call("read", path="a.docx")
        self.assertIn("[inserted by filecell: In euros.]", shown)
        self.assertIn("[deleted by filecell: No refunds.]", shown)
        self.assertIn("text:deletion", self.libreoffice("fodt", "a.docx").read_text())

    def test_a_slide_gains_and_loses_paragraphs(self):
        deck = pptx.Presentation()
        deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = "One\nTwo\nThree"
        deck.save("a.pptx")
        self.replace("a.pptx", "- One\n- Two", "- Two")
        self.replace("a.pptx", "Three", "Three\n- Four")
        self.assertEqual(
            pptx.Presentation("a.pptx").slides[0].placeholders[1].text, "Two\nThree\nFour"
        )

    def test_only_what_depends_on_a_cell_loses_its_result(self):
        book = openpyxl.Workbook()
        costs, other = book.active, book.create_sheet("Bo's")
        for row in [[1, "=A1*2", "=B1+1"], [5, "=A2*2", "=SUM(Rate)"]]:
            costs.append(row)
        costs["E1"] = ArrayFormula("E1:E2", "=A1:A2*10")
        costs.merge_cells("G1:H1")
        book.defined_names["Rate"] = openpyxl.workbook.defined_name.DefinedName(
            "Rate", attr_text="Sheet!$A$1"
        )
        other.append(["=Sheet!C1", "=Sheet!B2", 1])
        other.protection.sheet, other["C1"].protection = True, Protection(locked=False)
        book.save("a.xlsx")
        shutil.copy(self.libreoffice("xlsx", "a.xlsx"), "a.xlsx")
        for at, cause in [
            ("Sheet!E2", "array formula"),
            ("Sheet!H1", "merged"),
            ("'Bo''s'!A1", "locked"),
        ]:
            self.assertIn(cause, self.set("a.xlsx", {at: "1"}))
        self.assertIn(
            "Nothing was recalculated",
            self.set("a.xlsx", {"Sheet!A1": "100", "Bo's!C1": "2026-03-25"}),
        )
        costs, other = (
            [row[:5] for row in sheet.values]
            for sheet in openpyxl.load_workbook("a.xlsx", data_only=True)
        )
        self.assertEqual(costs, [(100, None, None, None, None), (5, 10, None, None, None)])
        self.assertEqual(other, [(None, 10, datetime.datetime(2026, 3, 25))])
        self.assertRegex(
            self.libreoffice("csv", "a.xlsx").read_text(), r"100,200,201,,1000.*\n5,10,100,,50"
        )

    def make_form(self):
        canvas = Canvas("a.pdf", pageCompression=0)
        for name in ["first", "second"]:
            canvas.beginForm(name)
            canvas.drawString(50, 50, f"stamp-{name}")
            canvas.endForm()
        for name, other in [("first", "second"), ("second", "first")]:
            canvas.bookmarkPage(name)
            canvas.addOutlineEntry(f"title-{name}", name)
            canvas.doForm(name)
            canvas.linkRect("", other, (0, 0, 9, 9))
            canvas.acroForm.textfield(
                value=f"value-{name}", name=f"town-{name}", x=50, y=700, width=200
            )
            canvas.acroForm.checkbox(name=f"agreed-{name}", x=50, y=650)
            canvas.acroForm.choice(value="S", options=["S", "M"], name=f"size-{name}", x=50, y=600)
            canvas.showPage()
        canvas.save()

    def test_a_filled_form_shows_its_values(self):
        self.make_form()
        self.assertIn("one of: S, M", self.set("a.pdf", {"size-first": "XL"}))
        self.assertIn("town-second", self.set("a.pdf", {"town": "x"}))
        self.assertIn(
            "Updated",
            self.set(
                "a.pdf", {"town-first": "Łódź, Киев", "agreed-first": "yes", "size-first": "m"}
            ),
        )
        run("qpdf", "--check", "a.pdf")
        values = {
            name: field.value
            for name, field in pypdf.PdfReader("a.pdf").get_fields().items()
            if "first" in name
        }
        self.assertEqual(
            values, {"town-first": "Łódź, Киев", "agreed-first": "/Yes", "size-first": "M"}
        )
        # This keeps the stored drawings and nothing else of the form.
        run("qpdf", "--flatten-annotations=all", "a.pdf", "flat.pdf")
        self.assertIn("Łódź, Киев", run("pdftotext", "flat.pdf", "-"))

    def test_a_value_that_was_replaced_is_gone_from_the_file(self):
        self.make_form()
        kinds = {
            "plain": [],
            "packed": ["--object-streams=generate", "--linearize"],
            "rc4": ["--allow-weak-crypto", "--encrypt", "", "owner", "128", "--print=none", "--"],
            "aes": ["--encrypt", "", "owner", "256", "--print=none", "--"],
        }
        for kind, options in kinds.items():
            path = f"{kind}.pdf"
            run("qpdf", *options, "a.pdf", path)
            encryption = run("qpdf", "--show-encryption", path)
            for name in ["Earlier person", "Later person"]:
                self.assertIn("Updated", self.set(path, {"town-first": name}))
            run("qpdf", "--check", path)
            self.assertEqual(run("qpdf", "--show-encryption", path), encryption)
            self.assertEqual(Path(path).read_bytes().count(b"%%EOF"), 1)
            run("qpdf", "--qdf", "--decrypt", "--preserve-unreferenced", path, "all.pdf")
            everything = Path("all.pdf").read_bytes()
            self.assertEqual([b"Earlier" in everything, b"Later" in everything], [False, True])
            self.assertIn("stamp-second", run("pdftotext", path, "-"))

    def test_a_form_with_a_part_that_cannot_be_loaded_is_refused(self):
        self.make_form()
        whole = Path("a.pdf").read_bytes()
        damaged = whole.replace(b"/BaseFont /Helvetica", b"/BaseFont )Helvetica", 1)
        self.assertNotEqual(damaged, whole)
        Path("a.pdf").write_bytes(damaged)
        self.assertIn("could lose a part", self.set("a.pdf", {"town-first": "x"}))
        self.assertEqual(Path("a.pdf").read_bytes(), damaged)

    def test_some_pages_hold_nothing_of_the_others(self):
        self.make_form()
        shared = pypdf.PdfWriter(clone_from="a.pdf")
        first, second = (page["/Resources"]["/XObject"] for page in shared.pages)
        second.update(first)
        shared.write("shared.pdf")
        self.call("copy_file", path="shared.pdf", to="b.pdf", pages="2")
        run("qpdf", "--check", "b.pdf")
        run("qpdf", "--qdf", "--preserve-unreferenced", "b.pdf", "plain.pdf")
        plain = Path("plain.pdf").read_bytes()
        self.assertEqual([b"stamp-second" in plain, b"first" in plain], [True, False])
        self.assertEqual(pypdf.PdfReader("b.pdf").get_fields()["town-second"].value, "value-second")

    def test_a_zip_opens_elsewhere(self):
        files = {"März.txt": b"x" * 3_000_000, "sub/b.bin": random.Random(0).randbytes(12_000_000)}
        os.makedirs("d/sub")
        os.makedirs("d/empty")
        for name, content in files.items():
            Path("d", name).write_bytes(content)
        self.call("copy_file", path="d", to="d.zip")
        self.assertTrue(parts("d.zip") == files | {"empty/": b""})


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
