"""A language model's part in a task. A plan that a model compiled is saved only once a person has seen it."""

import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from gateway.cli import output
from gateway.cli.client import ApiError, Client, Document
from gateway.cli.task_display import print_preview

PANEL = "Language model"


def _option(flag: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel=PANEL)


Ask = Annotated[bool, _option("--ask", "Leave the instruction to the agent's model, in every run.")]
Model = Annotated[str | None, _option("--model", "A model from the configuration.", "NAME")]
Prompt = Annotated[str | None, _option("--prompt", "Standing instructions for the model.", "TEXT")]

_REFUSED = 422


def second_opinion(api: Client, request: Document, refusal: ApiError) -> list[Document]:
    """Saving never calls a model or splits a request by zone, but a preview does."""
    if refusal.status != _REFUSED:
        raise refusal
    previews: list[Document] = api.post("/preview/zones", request)["items"]
    return previews


def agreed(preview: Document, refusal: ApiError, yes: bool, as_json: bool) -> Document:
    """The request with a model's plan for what the grammar refused. Where no model helped, the refusal stands."""
    if not preview.get("confirm"):
        raise refusal
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        output.say("The grammar does not cover this, so a model made a plan. Check that it is what you mean:")
        print_preview(preview)
    output.confirm("Save this plan?", yes)
    confirmed: Document = preview["confirm"]
    return confirmed
