"""What is known about a chat server, and the probe that asks it about its models."""

import re
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from strongroom_core.base.network import Network, NetworkError
from strongroom_core.base.network.routes import host_of
from strongroom_core.base.secrets.api_keys import Key
from strongroom_core.models.llm.classify_errors import ServerFailure, classify_network_error
from strongroom_core.models.llm.dialect import Dialect
from strongroom_core.models.llm.endpoint import Endpoint, candidate_endpoints
from strongroom_core.models.llm.json_access import at, count_at, objects_at, text_at
from strongroom_core.models.llm.tokens import PromptCounts

ASSUMED_CONTEXT_TOKENS = 4096
# A server can be restarted with another model or window at any time.
_FRESH_SECONDS = 120
_FRESH_SECONDS_AFTER_FAILURE = 5
_PROBE_SECONDS = 5
_TRANSIENT = (401, 429, 502, 503, 504)
_NOT_FOR_CHAT = re.compile(
    r"embed|minilm|rerank|whisper|dall-e|(^|[/_-])(bge|e5|gte|tts)($|[:_-])", re.I
)


@dataclass(frozen=True)
class Capabilities:
    """What a server reports of a model. `overflowed_at` is a context size named in an error."""

    context_size: int = 0
    drops_tools: bool = False
    overflowed_at: int = 0
    takes_images: bool = False


class Server:
    """What this process has learnt about the server at one address. The dicts are by model."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.host = host_of(address)
        self.endpoints = candidate_endpoints(address)
        self.state: Literal["untried", "connected", "failed"] = "untried"
        self.dialects: defaultdict[str, Dialect] = defaultdict(Dialect)
        self.counts: defaultdict[str, PromptCounts] = defaultdict(PromptCounts)
        self.capabilities: defaultdict[str, Capabilities] = defaultdict(Capabilities)
        self.capabilities_expiry: defaultdict[str, float] = defaultdict(float)
        # By a model's name and digest, which settle it for good.
        self.ollama_vision: dict[tuple[str, str], bool] = {}
        self.only_model = self.endpoints[0].deployment
        self.only_model_expiry = 0.0

    def prefer_endpoint(self, endpoint: Endpoint) -> None:
        self.endpoints = [endpoint, *(other for other in self.endpoints if other != endpoint)]

    def record_overflow(self, model: str, limit: int | None) -> None:
        if limit:
            self.capabilities[model] = replace(self.capabilities[model], overflowed_at=limit)


@dataclass(frozen=True)
class ServerProbe:
    """Asks a server about its models, and caches the answers in `server`.

    Each kind of server keeps them in another place. Raises ServerFailure if it cannot be asked.
    """

    server: Server
    network: Network
    key: Key | None
    load_seconds: float

    async def chat_models(self) -> list[str]:
        """Lists the chat models, going by name: no server says reliably what a model is for."""
        names = (text_at(entry, "id") for entry in await self._list_models())
        return [name for name in names if name and not _NOT_FOR_CHAT.search(name)]

    async def only_model(self) -> str:
        """The model to use when the settings name none."""
        server = self.server
        if server.endpoints[0].deployment or time.monotonic() < server.only_model_expiry:
            return server.only_model
        names = await self.chat_models()
        if len(names) == 1:
            server.only_model = names[0]
            server.only_model_expiry = time.monotonic() + _FRESH_SECONDS
            return names[0]
        if names:
            problem = f"has several models. Set model.name to {format_choices(names)}."
        else:
            problem = "lists no chat model. Check model.endpoint, or set model.name."
        raise ServerFailure("fatal", f"{server.host} {problem}")

    async def capabilities(self, model: str) -> Capabilities:
        """The model's capabilities, or the last known ones if the server cannot be asked."""
        server = self.server
        if time.monotonic() >= server.capabilities_expiry[model]:
            seconds = _FRESH_SECONDS
            try:
                found = await self._ask_capabilities(model)
                if found != replace(server.capabilities[model], overflowed_at=0):
                    server.capabilities[model] = found
            except ServerFailure as failure:
                # Some servers hang on a path that they do not know, and always will.
                if failure.kind != "broken":
                    seconds = _FRESH_SECONDS_AFTER_FAILURE
            server.capabilities_expiry[model] = time.monotonic() + seconds
        return server.capabilities[model]

    async def _list_models(self) -> list[Any]:
        for endpoint in self.server.endpoints:
            if models := objects_at(await self._ask(endpoint.url("models")), "data"):
                self.server.prefer_endpoint(endpoint)
                return models
        return []

    async def _ask_capabilities(self, model: str) -> Capabilities:
        listed = await self._list_models()
        endpoint = self.server.endpoints[0]
        entry = find_model(listed, model) or (listed[0] if len(listed) == 1 else None)
        size = count_at(entry, "meta", "n_ctx") or count_at(entry, "max_model_len")
        size = size or count_at(entry, "context_length") or count_at(entry, "max_input_tokens")
        sees = _lists_vision(entry)
        if size and text_at(entry, "owned_by") != "llamacpp":
            return Capabilities(size, takes_images=sees)
        try:
            props = await self._ask(endpoint.native_url("props"))
        except ServerFailure:
            props = None
        if at(props, "default_generation_settings", "n_ctx") == 0:
            # llama.cpp's router speaks for a model only when it is named, and loads it first.
            url = endpoint.native_url("props", model=model)
            props = await self._ask(url, None, self.load_seconds)
        size = size or count_at(props, "default_generation_settings", "n_ctx")
        sees |= at(props, "modalities", "vision") is True
        for source in (self._ollama, self._lm_studio, self._tgi, self._litellm):
            if not size:
                found = await source(endpoint, model)
                size, sees = found.context_size, sees or found.takes_images
        drops_tools = at(props, "chat_template_caps", "supports_tools") is False
        return Capabilities(size, drops_tools, takes_images=sees)

    async def _ollama(self, endpoint: Endpoint, model: str) -> Capabilities:
        running = await self._ask(endpoint.native_url("api/ps"))
        if isinstance(at(running, "models"), list) and not find_model(running["models"], model):
            # Only a loaded model has a context size, and the first question would be cut to fit it
            # without a word. A request with no prompt loads the model and generates nothing.
            url = endpoint.native_url("api/generate")
            await self._ask(url, {"model": model}, self.load_seconds)
            running = await self._ask(endpoint.native_url("api/ps"))
        loaded = find_model(objects_at(running, "models"), model)
        known, key = self.server.ollama_vision, (model, text_at(loaded, "digest"))
        if loaded and key not in known:
            with suppress(ServerFailure):
                shown = await self._ask(endpoint.native_url("api/show"), {"model": model})
                known[key] = _lists_vision(shown)
        return Capabilities(count_at(loaded, "context_length"), takes_images=known.get(key, False))

    async def _lm_studio(self, endpoint: Endpoint, model: str) -> Capabilities:
        models = objects_at(await self._ask(endpoint.native_url("api/v1/models")), "models")
        loaded = [one for entry in models for one in objects_at(entry, "loaded_instances")]
        of_model = objects_at(find_model(models, model), "loaded_instances")
        sees = _lists_vision(find_model(models, model))
        if instance := find_model(loaded, model) or next(iter(of_model), None):
            return Capabilities(count_at(instance, "config", "context_length"), takes_images=sees)
        models = objects_at(await self._ask(endpoint.native_url("api/v0/models")), "data")
        entry = find_model(models, model)
        sees |= text_at(entry, "type") == "vlm"
        return Capabilities(count_at(entry, "loaded_context_length"), takes_images=sees)

    async def _tgi(self, endpoint: Endpoint, model: str) -> Capabilities:
        info = await self._ask(endpoint.native_url("info"))
        size = count_at(info, "max_input_tokens") or count_at(info, "max_total_tokens")
        return Capabilities(
            size, takes_images=at(info, "model_pipeline_tag") == "image-text-to-text"
        )

    async def _litellm(self, endpoint: Endpoint, model: str) -> Capabilities:
        models = objects_at(await self._ask(endpoint.native_url("model/info")), "data")
        # One name can stand for several deployments, and any of them may get the request.
        named = [one for one in models if text_at(one, "model_name") == model]
        sees = {at(one, "model_info", "supports_vision") is True for one in named} == {True}
        size = min(filter(None, map(_litellm_context, named)), default=0)
        return Capabilities(size, takes_images=sees)

    async def _ask(self, url: str, body: object = None, silence: float = _PROBE_SECONDS) -> Any:
        """Returns the JSON at `url`, or None if the server has no such thing."""
        try:
            return await self.network.ask_json(url, body, self.key, silence=silence)
        except NetworkError as error:
            if error.status in _TRANSIENT or (not error.status and error.reason != "malformed"):
                raise classify_network_error(error, host_of(url)) from error
            return None


def _lists_vision(entry: Any) -> bool:
    """Whether a model's entry says that it takes images, in any of the ways that servers do."""
    lists = (at(entry, "capabilities"), at(entry, "architecture", "input_modalities"))
    is_listed = any(isinstance(one, list) and ("vision" in one or "image" in one) for one in lists)
    return is_listed or at(entry, "capabilities", "vision") is True


def _litellm_context(deployment: Any) -> int:
    if text_at(deployment, "litellm_params", "model").startswith(("ollama/", "ollama_chat/")):
        # Its input limit can be the length that the model was trained for, not what Ollama runs.
        return count_at(deployment, "litellm_params", "num_ctx")
    return count_at(deployment, "model_info", "max_input_tokens")


def find_model(entries: list[Any], model: str) -> Any:
    wanted = model.lower().removesuffix(":latest")
    for entry in entries:
        names = (text_at(entry, field) for field in ("id", "name", "key"))
        if wanted in (name.lower().removesuffix(":latest") for name in names):
            return entry
    return None


def format_choices(names: list[str]) -> str:
    more = f" and {len(names) - 12} more" if len(names) > 12 else ""
    listed = ", ".join(name[:100] for name in names[:12]) + more
    return listed if len(names) == 1 else f"one of: {listed}"
