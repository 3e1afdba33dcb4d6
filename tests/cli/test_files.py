import pytest

from gateway.cli.files import MAX_BYTES, read_document
from gateway.domain.errors import Refused

DOCUMENT = {"unit": "°C", "enum": ["off", "no", "7:30", "2027-01-02", "010"], "max": 35.5, "min": 5, "required": True}
AS_JSON = (
    '{"unit": "°C",\r\n\t"enum": ["off", "no", "7:30", "2027-01-02", "010"], "max": 35.5, "min": 5, "required": true}'
)
AS_YAML = (
    "---\r\n# note\r\nunit: °C\r\nenum: [off, no, 7:30, 2027-01-02, 010]\r\nmax: 35.5\r\nmin: 5\r\nrequired: true\r\n"
)

LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("name", "text"), [("a.json", AS_JSON), ("a.yml", AS_YAML)])
def test_files_as_editors_save_them(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_document(tmp_path / name) == DOCUMENT


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.json", AS_JSON.encode("cp1252"), "save it as UTF-8"),
        ("a.yaml", AS_YAML.encode("cp1252"), "save it as UTF-8"),
        ("a.json", b'{"a": 1,\n}', "line 2"),
        ("a.yaml", b"a: 1\n\tb: 2", "line 2"),
        ("a.json", b'{"max": 35, "max": 90}', "'max' is given twice"),
        ("a.yaml", b"max: 35\nmax: 90", "'max' is given twice"),
        ("a.yaml", b"", "no mapping"),
        ("a.yaml", b"a: !!python/name:print", "not valid YAML"),
        ("a.yaml", b"a: &a [*a]", "not valid YAML"),
        pytest.param("a.yaml", LAUGHS.encode(), "anchors", id="anchors"),
        pytest.param("a.json", b"[" * 100_000, "not valid JSON", id="deep"),
        pytest.param("a.json", b" " * (MAX_BYTES + 1), "over the limit", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, name, content, complaint):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Refused, match=complaint):
        read_document(tmp_path / name)
