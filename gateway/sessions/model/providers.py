"""One request to a model. The loop of calls and results stays in the gateway, so no library retries or acts."""

from urllib.parse import urlsplit

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.settings import ModelSettings as RequestSettings
from pydantic_ai.tools import ToolDefinition

from gateway.sessions.model.aside import load
from gateway.sessions.model.messages import Answer, Dialogue, Stop, Tool, ToolCall, tamed
from gateway.settings import ModelSettings

_LONGEST_TEXT = 100_000
_HOSTED = (".openai.com", ".azure.com")
_PROVIDERS = {
    "openai": ("openai", "OpenAIChatModel", "OpenAIProvider"),
    "anthropic": ("anthropic", "AnthropicModel", "AnthropicProvider"),
    "gemini": ("google", "GoogleModel", "GoogleProvider"),
}


async def request(name: str, config: ModelSettings, dialogue: Dialogue, max_tokens: int) -> Answer:
    # The gateway's own time limit is the one that counts.
    settings = RequestSettings(max_tokens=max_tokens, max_retries=0, timeout=config.timeout_seconds + 5)
    if config.temperature is not None:
        settings["temperature"] = config.temperature
    try:
        async with _model(config) as model:
            response = await model_request(
                model,
                _messages(dialogue),
                model_settings=settings,
                model_request_parameters=_parameters(dialogue, config),
            )
        return _answer(response, dialogue, config)
    except Stop:
        raise
    except Exception as problem:
        raise _failure(name, config, problem) from None


def _model(config: ModelSettings) -> Model:
    module, model_class, provider_class = _PROVIDERS[config.provider]
    # Without a key the libraries would take one from the environment and send it to this address.
    key = config.api_key.get_secret_value() if config.api_key else "none"
    provider = getattr(load(f"pydantic_ai.providers.{module}"), provider_class)(api_key=key, base_url=config.base_url)
    profile = None
    if (
        config.provider == "openai"
        and config.base_url
        and not (urlsplit(config.base_url).hostname or "").endswith(_HOSTED)
    ):
        # Compatible servers know only the older name of the output limit.
        profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)
    model: Model = getattr(load(f"pydantic_ai.models.{module}"), model_class)(
        config.model, provider=provider, profile=profile
    )
    return model


def _messages(dialogue: Dialogue) -> list[ModelMessage]:
    opening = ModelRequest([SystemPromptPart(dialogue.instructions), UserPromptPart(dialogue.request)])
    messages: list[ModelMessage] = [opening]
    for answer, results in dialogue.turns:
        returns = [ToolReturnPart(call.name, text, call.id) for call, text in zip(answer.calls, results, strict=True)]
        messages += [answer.original, ModelRequest(returns)]
    return messages


def _definition(tool: Tool) -> ToolDefinition:
    return ToolDefinition(
        name=tool.name, description=tool.description, parameters_json_schema=tool.schema, strict=False
    )


def _parameters(dialogue: Dialogue, config: ModelSettings) -> ModelRequestParameters:
    if (form := dialogue.form) is None:
        return ModelRequestParameters(function_tools=list(map(_definition, dialogue.tools)))
    if config.provider == "openai":
        # Local servers enforce a schema while decoding, but not a demand to call a tool.
        shape = OutputObjectDefinition(form.schema, form.name, form.description, strict=False)
        return ModelRequestParameters(output_mode="native", output_object=shape)
    return ModelRequestParameters(output_mode="tool", output_tools=[_definition(form)], allow_text_output=False)


def _answer(response: ModelResponse, dialogue: Dialogue, config: ModelSettings) -> Answer:
    def safe(text: str) -> str:
        return tamed(text, _LONGEST_TEXT, [config.api_key])

    if response.finish_reason == "content_filter":
        raise exceptions.ContentFilterError("its content filter stopped the answer")
    calls = [ToolCall(c.tool_call_id, safe(c.tool_name), safe(c.args_as_json_str())) for c in response.tool_calls]
    text = calls[0].arguments if dialogue.form and calls else safe(response.text or "")
    usage = response.usage
    return Answer(text, calls, usage.input_tokens, usage.output_tokens, response.finish_reason == "length", response)


def _failure(name: str, config: ModelSettings, problem: Exception) -> Stop:
    model, status = f"The model {name!r}", getattr(problem, "status_code", None)
    if status in (401, 403):
        # Such answers quote parts of the key.
        return Stop("model_rejected", f"{model} refused the key (HTTP {status}); check its api_key.")
    if status == 429:
        return Stop("model_rate_limited", f"{model} is rate-limiting or out of quota (HTTP 429); ask it less often.")
    if isinstance(problem, exceptions.ModelTimeoutError):
        return Stop("model_timeout", f"{model} did not answer in time; raise its timeout_seconds.")
    if isinstance(problem, exceptions.ModelConnectionError):
        return Stop("model_unavailable", f"{model} cannot be reached; check that it runs, and its base_url.")
    said = " ".join(tamed(str(getattr(problem, "body", None) or problem), 300, [config.api_key]).split())
    if status is None:
        return Stop("model_error", f"{model} gave no usable answer ({said}); check its provider and base_url.")
    if status >= 500:
        return Stop("model_unavailable", f"{model} is out of service (HTTP {status}: {said}); try again later.")
    return Stop("model_rejected", f"{model} refused the request (HTTP {status}: {said}); check its settings.")
