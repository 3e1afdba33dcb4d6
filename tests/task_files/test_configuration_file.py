import pytest

from gateway.domain.errors import Refused
from gateway.settings import load_settings


def load(tmp_path, text):
    (tmp_path / "gateway.toml").write_text(text, encoding="utf-8", newline="")
    return load_settings(tmp_path / "gateway.toml")


def test_it_is_read_as_windows_saves_it(tmp_path):
    assert load(tmp_path, '\ufeff# Büro\r\ncountry = "de"\r\n').country == "DE"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('country =\xa0"DE"\n', "no-break space"),
        ("country = \u201cDE\u201d", "curly"),
        ("country = DE\n", "in quotes"),
        ('results_dir = "C:\\Users"\n', "single quotes"),
        ('country = "Germany"', "ISO 3166"),
        ("latitude = 52.5", "set both"),
        ('[channels]\ntimezone = "UTC"', "move it above"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(Refused, match=cause):
        load(tmp_path, text)
