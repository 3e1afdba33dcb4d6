import subprocess
import sys
import tracemalloc

import orjson
import pytest

from device_adapters.homeassistant.templates import BadTemplate, NoResult, Payload, Template


def read(source, payload):
    return Template(source).read(Payload(payload if isinstance(payload, str) else orjson.dumps(payload).decode()))


@pytest.mark.parametrize(
    ("source", "payload", "expected"),
    [
        ("{{ value }}", " 21.5\n", "21.5"),
        ("{{value_json.a['b c'][1]}}", {"a": {"b c": [1, 2]}}, "2"),
        ("{{ value_json.a.0.on }}", {"a": [{"on": True}]}, "True"),
        ("{{ value_json.get('a') }}", {"a": 0}, "0"),
        ("{{ value_json.update | upper }}", {"update": "idle"}, "IDLE"),
        ("{{ value_json.a | float | multiply(2.55) | round }}", {"a": 50}, "127"),
        ("{{ value_json.a | round(1, 'floor') }}", {"a": 2.19}, "2.1"),
        ("{{ value | int(0, 16) }} {{ value | int(base=16) | bitwise_and(1) }}", "ff", "255 1"),
        ("{{ max(value | int, 1) }}", "0", "1"),
        ("{{ value.split(',')[1].strip() | lower }}", "a, B", "b"),
        ("{{ '%.1f' % value_json }} {{ '{:02x}'.format(value_json) }}", "10", "10.0 0a"),
        ("{% set m = {None: 'x', 1: 'low'} %}{{ m[value_json.a] if value_json.a in m.keys() }}", {"a": 1}, "low"),
        ("{{ {1: 'low'}[value_json.a] | default('None') }}", {"a": 2}, "None"),
        ("{{ value_json.a if value_json.a is defined else value_json.b * 2 }}", {"b": 2}, "4"),
        ("{{ value_json.a or value_json.b }}", {"b": 2}, "2"),
        ("{{ 'ON' if value_json.update.next is defined else 'OFF' }}", {"update": {}}, "OFF"),
        ("{{ 'ON' if 'hot' in value_json.get('errors', []) else 'OFF' }}", {}, "OFF"),
        ("{{ (value | from_json).a }}", {"a": 3}, "3"),
        ("{{ value_json.a | tojson }}", {"a": {"b": 1}}, '{"b": 1}'),
        (
            "{{ value_json.all | selectattr('id', 'eq', 2) | map(attribute='t') | first }}",
            {"all": [{"id": 2, "t": 7}]},
            "7",
        ),
        (
            "{% set ns = namespace(n=0) %}{% for k, v in value_json.a.items() %}{% set ns.n = ns.n + v * loop.index %}"
            "{% endfor %}{{ ns.n }}",
            {"a": {"x": 1, "y": 2}},
            "5",
        ),
        ("{{ value_json.a | float(0) }}", {"a": None}, "None"),
    ],
)
def test_templates_read_as_in_home_assistant(source, payload, expected):
    assert read(source, payload) == expected


@pytest.mark.parametrize("payload", [{"other": 1, "hc": {"id": 1}}, "not JSON", [], 7])
@pytest.mark.parametrize(
    "source",
    [
        "{{ value_json.t }}",
        "{{ value_json.t | float(0) }}",
        "{{ value_json.t | default(0) }}",
        "{{ value_json.t | default(0) + value_json.other + 1 }}",
        "{{ value_json.get('t', 0) }}",
        "{{ value_json.get('none', {}).get('t', 0) }}",
        "{{ value_json.t if value_json.t is defined else 0 }}",
        "{{ value_json.t if 't' in value_json else 0 }}",
        "{{ value_json.hc.t if 't' in value_json.hc else 0 }}",
        "{% if value_json.hc is undefined or value_json.hc.t is undefined %}0"
        "{% else %}{{ value_json.hc.t }}{% endif %}",
        "{% if value_json.hc.id == 1 and value_json.on %}on{% else %}off{% endif %}",
        "{% set all = value_json %}{{ 'on' if all.on else 'off' }}",
        "{% set value = value_json.mode %}{{ value if value in ['heat'] else 'off' }}",
        "{{ value_json.t if value_json.t is defined else this.state }}",
        "{{ value_json.t if value_json.t is defined else states('sensor.t') }}",
    ],
)
def test_a_missing_field_gives_no_reading(source, payload):
    assert read(source, payload) is None


def test_text_that_is_not_a_number_is_not_read_as_the_default():
    assert read("{{ value | float(0) }}", "error") is None


@pytest.mark.parametrize(
    "source",
    [
        "{{ 9 ** 999999999 }}",
        "{{ (9 ** 64) ** 64 }}",
        "{{ 'x' * 1000000000 }}",
        "{{ [[[1] * 999] * 999] * 999 }}",
        "{{ range(1000000000) }}",
        "{% for a in range(999) %}{% for b in range(999) %}{% endfor %}{% endfor %}",
        "{% for a in range(999) %}" + "x" * 3000 + "{% endfor %}",
        "{% set a = 'xx' %}" + "{% set a = a ~ a %}" * 40,
        "{% set a = [1] %}" + "{% set a = [a, a] %}" * 40 + "{{ a }}",
        "{% set n = namespace(a=3) %}{% for i in range(40) %}{% set n.a = n.a * n.a %}{% endfor %}",
        "{{ '%999999999d' % 1 }}",
        "{{ '%*d' | format(999999999, 1) }}",
        "{{ '{:>999999999}'.format(1) }}",
        "{{ '{:>{}}'.format(1, 999999999) }}",
        "{{ '1'.zfill(999999999) }}",
        "{{ ('x' * 9000).replace('x', 'y' * 9000) }}",
        "{{ ('x' * 9000) | replace('', 'y' * 9000) }}",
        "{{ ('x' * 9000) | join('y' * 9000) }}",
        "{{ (['x'] * 900) | map('replace', 'x', 'y' * 20000) | list }}",
        "{{ 1 | round(999999999) }}",
        "{{ 'x' * 20000 }}",
        "{{ 'x' | center(999999999) }}",
        "{{ value | regex_replace('(a+)+$', '') }}",
        "{{ lipsum(99999) }}",
        "{% macro f() %}{{ f() }}{% endmacro %}",
        "{% for a in [1] recursive %}{% endfor %}",
        "{% include 'other' %}",
        "{{ " + "(" * 1500 + "1" + ")" * 1500 + " }}",
        "{{ a }}" * 580 + "{{",
        "x" * 5000,
        "{% if %}",
    ],
    ids=lambda source: source[:40],
)
def test_a_template_past_the_limits_is_stopped_before_it_uses_much_memory(source):
    Template("{{ 1 }}").render({})
    tracemalloc.start()
    try:
        with pytest.raises(BadTemplate):
            Template(source).render({"value": "a"})
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "source",
    [
        "{{ value.__class__.__mro__ }}",
        "{{ range.__globals__ }}",
        "{{ '{0.__class__}'.format(value) }}",
        "{{ value.ljust(999999999) }}",
        "{{ max([999999999], key=value.zfill) }}",
        "{{ [].append(1) }}",
        '{"to": "{{ entity_id }}"}',
    ],
)
def test_what_is_out_of_reach_gives_no_command(source):
    with pytest.raises(NoResult):
        Template(source).render({"value": "a"})


def test_plain_lookups_do_not_load_jinja():
    program = (
        "import sys; from device_adapters.homeassistant.templates import Payload, Template;"
        "print(Template('{{ value_json.a }}').read(Payload('{\"a\": 1}')), 'jinja2' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "1 False\n"
