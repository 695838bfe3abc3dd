import io

import pytest

from reportgen import build
from reportgen.errors import InputError
from tests.reading.support import keys_of, read

CITIES = {
    "cp1250": ["Plzeň", "Ústí nad Labem", "České Budějovice", "Přerov"],
    "cp1251": ["Москва", "Казань", "Самара", "Пермь"],
    "cp1252": ["Málaga", "Córdoba", "A Coruña", "León"],
    "cp1253": ["Αθήνα", "Πάτρα", "Βόλος", "Λάρισα"],
    "cp932": ["東京", "大阪", "さいたま", "名古屋"],
    "utf-8": ["Plzeň", "Москва", "東京", "León"],
    "utf-16": ["Plzeň", "Москва", "東京", "上海"],
}


@pytest.mark.parametrize(
    ("encoding", "plain_rows"),
    [
        *((each, 0) for each in CITIES),
        ("utf-8", 50_000),
        ("utf-16", 5_000),
        ("cp1251", 1_000),
        ("cp1252", 5_000),
        ("cp932", 5_000),
    ],
)
def test_the_letters_of_each_locale_survive(save, encoding, plain_rows):
    cities = ["North"] * plain_rows + CITIES[encoding] * 2
    text = "g,y\r\n" + "".join(f"{city},{row % 2}\r\n" for row, city in enumerate(cities))
    dataset = read(save(text, encoding=encoding), label="y", group_by="g")
    assert keys_of(dataset.sample.groups) == [(city,) for city in cities]


@pytest.mark.parametrize("word", ["España", "Crédit", "Zürich", "Café", "Côte d'Azur", "Île-de-France"])
@pytest.mark.parametrize("separator", [",", ";", "|", "\t", ", "])
@pytest.mark.parametrize("quote", ["", '"'])
def test_one_western_word_in_a_short_table_of_counts(save, word, separator, quote):
    rows = [("g", "n", "p"), ("North", 100, 10), (word, 200, 30), ("South", 170, 9)]
    text = "".join(separator.join(f"{quote}{cell}{quote}" for cell in row) + "\n" for row in rows)
    dataset = read(save(text, encoding="cp1252"), group_by="g", total="n", positives="p")
    assert (word,) in dataset.sample.groups.keys


@pytest.mark.parametrize("separator", ",|")
def test_a_character_whose_second_byte_is_a_pipe(save, separator):
    names = ["ポイント", "スポーツ", "テンポ", *CITIES["cp932"]]
    text = "g,y\n" + "".join(f"{name},{row % 2}\n" for row, name in enumerate(names))
    dataset = read(save(text.replace(",", separator), encoding="cp932"), label="y", group_by="g")
    assert keys_of(dataset.sample.groups) == [(name,) for name in names]


def of_one_word(save, word):
    text = "customer,responded,score,region\n" + "".join(f"{row},{row % 2},1,{word}\n" for row in range(9))
    return save(text, encoding="cp1252")


@pytest.mark.parametrize("word", ["Genève", "Tromsø", "São Paulo", "Köln"])
def test_one_western_word_can_be_enough(save, word):
    dataset = read(of_one_word(save, word), label="responded", group_by="region")
    assert keys_of(dataset.sample.groups) == [(word,)] * 9


@pytest.mark.parametrize("word", ["España", "Noël", "Café –", "£ –"])
def test_the_option_settles_a_word_that_fits_several_code_pages(save, word):
    dataset = read(of_one_word(save, word), label="responded", group_by="region", encoding="cp1252")
    assert keys_of(dataset.sample.groups) == [(word,)] * 9


def test_many_western_names(save):
    first, last = (
        ["Inês", "João", "Søren", "Zoë", "René", "Åsa", "Anna"],
        ["Müller", "Peña", "Åberg", "Smith"],
    )
    names = [f"{one} {other}" for one in first for other in last]
    text = "name,y\n" + "".join(f"{name},{row % 2}\n" for row, name in enumerate(names))
    assert keys_of(read(save(text, encoding="cp1252"), label="y", group_by="name").sample.groups) == [
        (name,) for name in names
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp932"])
@pytest.mark.parametrize("line_end", ["\n", "\r", "\r\n"])
def test_letters_and_line_ends_cross_block_edges(save, small_blocks, monkeypatch, encoding, line_end):
    monkeypatch.setattr("reportgen.limits.LINE_BYTES", 101)
    cities = CITIES["cp932"] * 50
    text = line_end.join(["g,y", *(f"{city},{row % 2}" for row, city in enumerate(cities))])
    dataset = read(save(text, encoding=encoding), label="y", group_by="g")
    assert keys_of(dataset.sample.groups) == [(city,) for city in cities]


def test_a_file_that_changes_its_encoding_names_the_option(save, small_blocks):
    content = ("g,y\n" + "Zürich,1\n" * 50).encode() + "Genève,0\n".encode("cp1252")
    with pytest.raises(InputError) as caught:
        read(save(content), label="y", group_by="g")
    assert caught.value.option == "encoding"


@pytest.mark.parametrize(("encoding", "named"), [("cp1251", "cp1251"), ("utf-8-sig", None)])
def test_the_report_names_an_encoding_other_than_utf_8(save, encoding, named):
    report = build(save("g,y\nМосква,1\nКазань,0\nПермь,0\n", encoding=encoding), label="y", group_by="g")
    assert report.to_dict()["input"]["encoding"] == named
    report.to_html(page := io.BytesIO())
    assert (b"cp1251" in page.getvalue()) == (b"Encoding" in page.getvalue()) == bool(named)
