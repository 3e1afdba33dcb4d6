from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli import files, output
from gateway.cli.client import Document, connect
from gateway.cli.groups import collection
from gateway.cli.listing import print_list
from gateway.cli.options import DryRun, Json, Yes, completing
from gateway.domain.errors import listed

PANEL = "Devices"

app = collection("List, add or remove the DeviceSpecs of native devices.")

ProductId = Annotated[
    str,
    typer.Argument(
        metavar="PRODUCT", help="The id in its devices' topics.", autocompletion=completing("/products", "id")
    ),
]


@app.command("list")
def list_products(as_json: Json = False) -> None:
    """List products."""
    empty = "No products yet. Add one with `gateway products add PRODUCT FILE`."
    print_list(connect().walk("/products"), _print_products, empty, 1000, as_json)


def _print_products(products: Sequence[Document]) -> None:
    rows = [(one["id"], one.get("name"), listed(one.get("properties", ()))) for one in products]
    output.table(["ID", "Name", "Properties"], rows, wrap=["Name", "Properties"])


@app.command()
def add(
    product: ProductId,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="The DeviceSpec, as JSON or YAML; - is standard input.")
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Add a product, or replace its DeviceSpec. Asks first if that would break tasks.

    With only a file, the product's id is the file's name up to the first dot.
    """
    if file is None:
        product, file = Path(product).name.partition(".")[0], Path(product)
    api, spec = connect(), files.read_document(file)
    answer = api.call("PUT", "/products/{}", product, body=spec, dry_run=True)
    for task in answer["breaks"]:
        output.warn(f"This breaks {task['task_id']} ({task['name']}): {task['reason']}")
    if not dry_run:
        if answer["breaks_count"]:
            output.confirm(f"Save it, although {output.counted(answer['breaks_count'], 'task')} will then fail?", yes)
        answer = api.put("/products/{}", spec, product)
    if as_json:
        output.print_json(answer)
    else:
        output.say("Would save " if dry_run else "Saved ", output.styled(product, "bold"))
        _print_product(answer)


@app.command()
def show(product: ProductId, as_json: Json = False) -> None:
    """Show a product's DeviceSpec. With --json it can be edited and added again."""
    found = connect().get("/products/{}", product)
    if as_json:
        output.print_json(found)
    else:
        output.say(output.styled(found["id"], "bold"))
        _print_product(found)


def _described(name: str, spec: Document) -> str:
    bounds = [f"{word} {output.value_text(spec[end])}" for word, end in (("from", "min"), ("to", "max")) if end in spec]
    choices = ", ".join(map(output.value_text, spec.get("enum", ())))
    return f"{name}: " + " ".join(filter(None, (choices or spec["type"], *bounds, spec.get("unit"))))


def _print_product(product: Document) -> None:
    commands = product.get("commands", {}).items()
    output.fields(
        [
            ("Name", product.get("name")),
            ("Description", product.get("description")),
            *output.labelled("Properties", (_described(*one) for one in product.get("properties", {}).items())),
            *output.labelled("Commands", (f"{name}({', '.join(one.get('parameters', ()))})" for name, one in commands)),
            ("Events", ", ".join(product.get("events", ())) or None),
        ]
    )


@app.command()
def remove(product: ProductId, as_json: Json = False) -> None:
    """Remove a product that has no devices."""
    connect().delete("/products/{}", product)
    output.done("Removed", product, as_json)
