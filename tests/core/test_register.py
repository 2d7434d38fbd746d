"""Building registers as people really save them."""

import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from windowsmith.core.errors import InputError
from windowsmith.core.survey.register import read_register


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("register") / "register.csv"


def read(path, content, encoding=None):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_register(path, "ID", encoding)


def names_in(register):
    return {building: row["Name"] for building, row in register.rows.items()}


@pytest.mark.parametrize("name", ["Côté", "São João", "Łódź", "Москва", "서울", "東京"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_read_as_it_is(path, name, encoding):
    register = read(path, f"ID,Name\n1,{name}\n".encode(encoding))
    assert (names_in(register), register.note) == ({"1": name}, "")


def test_a_byte_order_mark_outranks_the_option(path):
    assert names_in(read(path, "ID,Name\n1,Côté\n".encode("utf-8-sig"), "cp1252")) == {"1": "Côté"}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("São João", "cp1252"),
        ("Łódź", "cp1250"),
        ("Třebíč", "cp1250"),
        ("Beşiktaş", "cp1254"),
        ("Москва", "cp1251"),
        ("Αθήνα", "cp1253"),
        ("서울", "cp949"),
        ("東京タワー", "cp932"),
        ("北京", "gb18030"),
        ("Gebäude", "mac_roman"),
        ("Gebäude", "cp850"),
    ],
)
def test_a_code_page_that_cannot_be_told_must_be_given(path, name, encoding):
    content = f"ID,Name\n1,{name}\n".encode(encoding)
    with pytest.raises(InputError, match=r"code page cannot be told: line 2 .* --encoding"):
        read(path, content)
    assert names_in(read(path, content, encoding)) == {"1": name}


def test_the_refusal_shows_how_the_word_would_read(path):
    with pytest.raises(InputError, match=r'"São" in cp1252 \(Western\), "Săo" in cp1250'):
        read(path, "ID,Name\n1,São João\n".encode("cp1252"))


def test_words_that_every_latin_code_page_shares_are_read_with_a_note(path):
    register = read(path, "ID;Name\n1;Hauptstraße\n2;Café Müller\n".encode("cp1252"))
    assert names_in(register) == {"1": "Hauptstraße", "2": "Café Müller"}
    assert "was read as cp1252" in register.note


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (b"ID,Name\n1,S\xe3o\n", "utf-8", "is not utf-8 text"),
        (b"ID,Name\n", "latin-99", 'no text encoding "latin-99"'),
        (b"ID,Name\n", "hex", 'no text encoding "hex"'),
        ("ID,Name\n".encode("utf-16-le"), None, "--encoding utf-16-le"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", None, "xls workbook"),
        (b"", None, 'no column "ID"'),
        (b"name\na\n", None, 'no column "ID"'),
        (b"ID,Name\n1,a\n1,b\n", None, 'Row 3 .* repeats the id "1"'),
        (b'ID,Name\n1,"a\nb"\n2,a,b\n', None, "Row 4 .* more cells"),
    ],
)
def test_an_unusable_register_is_refused_with_its_cause(path, content, encoding, message):
    with pytest.raises(InputError, match=message):
        read(path, content, encoding)


@pytest.mark.parametrize(
    "later_rows",
    ["", "3,Gamma\n4,Delta\n", '3,"Gamma"\n4,Delta\n', '3,Gamma\n\n4,Pipe 12"\n5,Epsilon\n', "3,Gamma\n" * 20_000],
    ids=["last row", "never closed", "closed by a quoted cell", "closed by an inch mark", "large file"],
)
def test_a_stray_quote_does_not_swallow_the_later_rows(path, later_rows):
    with pytest.raises(InputError, match=r"Line 3 .* opens a quote"):
        read(path, f'ID,Name\n1,Alpha\n2,"Beta\n{later_rows}')


def test_ids_lose_what_cannot_be_seen(path):
    text = "ID,Name\nHaus\N{NO-BREAK SPACE}1,a\nCafe\N{COMBINING ACUTE ACCENT},b\n007\0\0,c\n"
    assert names_in(read(path, text)) == {"Haus 1": "a", "Café": "b", "007": "c"}


def test_quotes_that_do_no_harm_are_read(path):
    text = '"Register of 2024\nID,Name\n1,Pipe 12"\n2, "Weg 1, Hof"\n3,"Weg 2\nBerlin"\n4,"The ""Shard"""'
    assert names_in(read(path, text)) == {"1": 'Pipe 12"', "2": "Weg 1, Hof", "3": "Weg 2\nBerlin", "4": 'The "Shard"'}


_CELLS = st.text(alphabet="aé漢 0,;\t|\"'", max_size=8).map(str.strip)


@given(
    names=st.lists(_CELLS, min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title_rows=st.integers(0, 3),
)
def test_any_table_that_a_spreadsheet_writes_is_read_back(path, names, delimiter, line_end, quoting, title_rows):
    wanted = {f"{number:03}": name for number, name in enumerate(names)}
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    writer.writerows([["Buildings", ""]] * title_rows)
    writer.writerows([("ID", "Name"), *wanted.items()])
    assert names_in(read(path, text.getvalue())) == wanted


def test_a_workbook_gives_its_cells_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (("Buildings",), (), ("id", "Name", "Name"), (7, "São João", 2.5), (8.0, None, True)):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "book.xlsx")
    assert read_register(tmp_path / "book.xlsx", "ID").rows == {
        "007": {"id": "007", "Name": "São João", "Name_3": "2.5"},
        "8": {"id": "8", "Name": "", "Name_3": "True"},
    }


@pytest.mark.parametrize("content", ["ID,Name\n", "ID,Name\n,Town hall\n"])
def test_a_register_without_ids_is_refused_and_so_replaces_no_other(path, content):
    with pytest.raises(InputError, match="no row with an id"):
        read(path, content)
