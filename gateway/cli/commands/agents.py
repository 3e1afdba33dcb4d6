from collections.abc import Sequence
from typing import Annotated, Any

import typer

from gateway.cli import model_plans, output
from gateway.cli.client import Document, connect, given
from gateway.cli.groups import collection
from gateway.cli.listing import print_list
from gateway.cli.options import Devices, Json, Yes, complete_agent
from gateway.domain.errors import Conflict, Refused, listed, quoted

app = collection("List, add, edit or remove agents: what tasks may use.")

AgentName = Annotated[str, typer.Argument(metavar="AGENT", help="Its name.", autocompletion=complete_agent)]

# The field behind each option.
_FIELDS = {
    "device": "devices",
    "tag": "tags",
    "capability": "capabilities",
    "model": "model",
    "prompt": "prompt",
    "tool": "tools",
    "peer": "peers",
    "needs-approval": "needs_approval",
    "max-steps": "max_steps",
    "tokens-per-run": "max_tokens_per_run",
    "tokens-per-day": "max_tokens_per_day",
}


def _names(flag: str, text: str, panel: str | None = None) -> Any:
    return typer.Option(flag, metavar="NAME", help=f"{text}; repeatable.", rich_help_panel=panel)


def _budget(text: str) -> Any:
    return typer.Option(metavar="N", help=text, rich_help_panel=model_plans.PANEL)


def _reach(agent: Document) -> str:
    if agent["devices"] is None and agent["tags"] is None:
        return "all"
    return listed([*(f"#{tag}" for tag in sorted(agent["tags"] or ())), *sorted(agent["devices"] or ())]) or "none"


def _print_agents(agents: Sequence[Document]) -> None:
    rows = [(agent["id"], _reach(agent), agent["model"], listed(agent["tools"])) for agent in agents]
    output.table(["Agent", "Devices", "Model", "Tools"], rows, wrap=["Devices", "Tools"])


def _print_agent(agent: Document, as_json: bool) -> None:
    if as_json:
        output.print_json(agent)
        return
    budget = "{max_steps} steps and {max_tokens_per_run:,} tokens a run, {max_tokens_per_day:,} tokens a day"
    capabilities = agent["capabilities"]
    output.say(output.styled(agent["id"], "bold"))
    output.fields(
        [
            ("Devices", _reach(agent)),
            ("Capabilities", "all" if capabilities is None else ", ".join(sorted(capabilities)) or "none"),
            ("Needs approval", ", ".join(sorted(agent["needs_approval"])) or None),
            ("Model", agent["model"]),
            ("Prompt", agent["prompt"]),
            ("Budget", agent["model"] and budget.format(**agent)),
            ("Tools", ", ".join(agent["tools"]) or None),
            ("Peers", ", ".join(agent["peers"]) or None),
        ]
    )


@app.command("list")
def list_agents(as_json: Json = False) -> None:
    """List agents."""
    print_list(connect().walk("/agents"), _print_agents, "No agents.", None, as_json)


@app.command()
def show(agent: AgentName, as_json: Json = False) -> None:
    """Show what an agent may use."""
    _print_agent(connect().get("/agents/{}", agent), as_json)


@app.command("edit", help="Change the settings given, and keep the rest. What it loses, its tasks lose at once.")
@app.command("add", help="Add an agent. With no --device or --tag it may use every device.")
def save(
    ctx: typer.Context,
    agent: AgentName,
    device: Devices = None,
    tag: Annotated[list[str] | None, _names("--tag", "Devices with this tag")] = None,
    capability: Annotated[list[str] | None, _names("--capability", "Only this property or command")] = None,
    needs_approval: Annotated[
        list[str] | None, _names("--needs-approval", "A command, property, role or tool that waits for approval")
    ] = None,
    model: model_plans.Model = None,
    prompt: model_plans.Prompt = None,
    tool: Annotated[list[str] | None, _names("--tool", "An MCP tool, as server/tool", model_plans.PANEL)] = None,
    peer: Annotated[list[str] | None, _names("--peer", "A peer agent", model_plans.PANEL)] = None,
    max_steps: Annotated[int | None, _budget("Tool calls in one run.")] = None,
    tokens_per_run: Annotated[int | None, _budget("Tokens in one run.")] = None,
    tokens_per_day: Annotated[int | None, _budget("Tokens in one day.")] = None,
    reset: Annotated[list[str] | None, _names("--reset", "Take an option, such as model, back to its default")] = None,
    as_json: Json = False,
) -> None:
    for name in set(reset or ()) - _FIELDS.keys():
        raise Refused(f"{quoted(name)} cannot be reset; choose from {', '.join(_FIELDS)}.")
    api = connect()
    if ctx.info_name == "add" and any(known["id"] == agent for known in api.walk("/agents")):
        raise Conflict(f"There is already an agent {quoted(agent)}; change it with `gateway agents edit`.")
    before = {} if ctx.info_name == "add" else api.get("/agents/{}", agent)
    dropped = {"id", *(_FIELDS[name] for name in reset or ())}
    body = {field: value for field, value in before.items() if field not in dropped}
    body |= given(
        devices=device,
        tags=tag,
        capabilities=capability,
        model=model,
        prompt=prompt,
        tools=tool,
        peers=peer,
        needs_approval=needs_approval,
        max_steps=max_steps,
        max_tokens_per_run=tokens_per_run,
        max_tokens_per_day=tokens_per_day,
    )
    _print_agent(api.put("/agents/{}", body, agent), as_json)


@app.command()
def remove(agent: AgentName, yes: Yes = False, as_json: Json = False) -> None:
    """Remove an agent."""
    api = connect()
    api.get("/agents/{}", agent)
    output.confirm(f"Remove the agent {agent}? Its tokens are revoked, and the runs of its tasks will fail.", yes)
    api.delete("/agents/{}", agent)
    output.done("Removed", agent, as_json)
