import asyncio

import pytest

from strongroom_core.base.errors import StrongroomError
from strongroom_core.models.llm.endpoint import candidate_endpoints
from strongroom_core.models.llm.errors import ContextOverflowError
from strongroom_core.models.llm.messages import Message
from support.model_server import answer, error, events, json_reply

LONG = [Message("user", "word " * 3000)]


def window(runtime):
    return asyncio.run(runtime.model.context_tokens("window"))


@pytest.mark.parametrize(
    "typed",
    [
        "http://{}",
        "http://{}/v1/",
        "http://{}//v1",
        "http://{}/v1/chat/completions",
        "http://{}/v1/models",
        "http://{}/api/chat",
        "http://{}/api",
        ' "HTTP://{}/v1" ',
        "{}",
    ],
)
def test_endpoints_as_people_type_them(runtime, server, chat, typed):
    runtime.config.set("model.endpoint", typed.format(f"127.0.0.1:{server.port}"))
    assert chat("Blue.").reply.text == "Blue."


@pytest.mark.parametrize(("typed", "real"), [("", ""), ("/llm", "/llm/v1"), ("/llm/", "/llm")])
def test_the_api_is_found_behind_a_gateway_and_remembered(runtime, server, chat, typed, real):
    server.routes.clear()
    server.chat_path = f"{real}/chat/completions"
    runtime.config.set("model.endpoint", server.origin + typed)
    assert chat("Blue.").reply
    server.received.clear()
    assert chat("Red.").reply and len(server.received) == 1


def test_a_classic_azure_address_names_the_model_and_the_header(runtime, server, chat):
    server.chat_path = "/openai/deployments/gpt/chat/completions"
    address = f"{server.chat_path}?api-version=2024-10-21"
    runtime.config.set("model.endpoint", server.origin + address)
    runtime.config.set("model.name", "")
    runtime.keys.set(server.url, "azure-key-1234")
    assert chat("Blue.").reply.model == "gpt"
    sent = server.received[-1]
    assert (sent.path, sent.headers["api-key"]) == (address, "azure-key-1234")
    assert "Authorization" not in sent.headers


def test_a_bare_azure_host_gets_the_v1_api():
    (endpoint,) = candidate_endpoints("https://site.openai.azure.com/")
    assert endpoint.url("models") == "https://site.openai.azure.com/openai/v1/models"


def test_a_remote_host_with_no_scheme_is_encrypted(runtime):
    runtime.config.set("model.endpoint", "llm.site.example:8443/v1")
    assert runtime.config.current.model.endpoint == "https://llm.site.example:8443/v1"


@pytest.mark.parametrize(
    "typed",
    ["ftp://a", "http://", "a b", "http://a:port", "http://[", "https://me:pw@a", "a/v1?api-key=k"],
)
def test_an_address_that_cannot_work_or_holds_a_key_is_refused(runtime, typed):
    with pytest.raises(StrongroomError, match=r"model\.endpoint"):
        runtime.config.set("model.endpoint", typed)


def test_with_no_name_the_only_chat_model_is_used(runtime, server, chat):
    runtime.config.set("model.name", "")
    server.models = ["nomic-embed-text:latest", "all-minilm:latest", "qwen:latest"]
    assert chat("Blue.").reply.model == runtime.model.model_name("cli") == "qwen:latest"


def test_with_no_name_and_several_models_the_user_chooses(runtime, server, chat):
    runtime.config.set("model.name", "")
    server.models = ["big", "small"]
    assert "Set model.name to one of: big, small." in str(chat().error)
    assert asyncio.run(runtime.model.list_models()) == ["big", "small"]


INSTANCE = {"id": "main", "config": {"context_length": 9000}}
WINDOWS = {
    "/v1/models": {"data": [{"id": "any", "meta": {"n_ctx": 9000, "n_ctx_train": 32768}}]},
    "/props": {"default_generation_settings": {"n_ctx": 9000}},
    "/api/ps": {"models": [{"name": "other"}, {"name": "main:latest", "context_length": 9000}]},
    "/api/v1/models": {"models": [{"key": "main", "loaded_instances": [INSTANCE]}]},
    "/api/v0/models": {"data": [{"id": "main", "loaded_context_length": 9000}]},
    "/info": {"max_input_tokens": 9000, "max_total_tokens": 9100},
    "/model/info": {"data": [{"model_name": "main", "model_info": {"max_input_tokens": 9000}}]},
}


@pytest.mark.parametrize("path", WINDOWS)
def test_the_window_is_found_where_each_server_keeps_it(runtime, server, path):
    server.routes = {path: json_reply(WINDOWS[path])}
    assert window(runtime) == 9000


def test_ollama_is_asked_to_load_the_model_so_that_it_has_a_window(runtime, server):
    loaded = []

    def load(body):
        loaded.append({"name": body["model"], "context_length": 512})
        return json_reply({"done": True})

    server.routes = {"/api/ps": lambda _: json_reply({"models": loaded}), "/api/generate": load}
    assert window(runtime) == 512


def test_llama_cpps_router_is_asked_about_the_model_by_name(runtime, server, chat):
    def props(_):
        if not server.received[-1].path.endswith("?model=org%2Fbig%3AQ4"):
            return json_reply({"role": "router", "default_generation_settings": {"n_ctx": 0}})
        caps = {"chat_template_caps": {"supports_tools": False}}
        return json_reply({"default_generation_settings": {"n_ctx": 65_536}, **caps})

    runtime.config.set("model.name", "org/big:Q4")
    listed = [{"id": name, "owned_by": "llamacpp"} for name in ("org/big:Q4", "small")]
    server.routes = {"/v1/models": json_reply({"data": listed}), "/props": props}
    assert window(runtime) == 65_536
    assert chat("Blue.", tools=True).reply.tools_refused


@pytest.mark.parametrize(("options", "tokens"), [({}, 4096), ({"num_ctx": 16_384}, 16_384)])
def test_litellms_figure_for_an_ollama_model_is_not_its_window(runtime, server, options, tokens):
    deployment = {"model_name": "main", "model_info": {"max_input_tokens": 131_072}}
    deployment["litellm_params"] = {"model": "ollama_chat/qwen3", **options}
    server.routes = {"/model/info": json_reply({"data": [deployment]})}
    assert window(runtime) == tokens


def test_an_unknown_window_is_4096_and_is_not_asked_for_again(runtime, server):
    server.routes = dict.fromkeys(WINDOWS, json_reply({"error": "Unexpected endpoint"}))
    assert window(runtime) == 4096
    server.received.clear()
    runtime.config.set("model.context_tokens", 20_000)
    assert (window(runtime), server.received) == (20_000, [])


def test_a_setting_cannot_exceed_the_servers_own_window(runtime, server):
    runtime.config.set("model.context_tokens", 100_000)
    assert window(runtime) == server.context_tokens


def test_a_prompt_past_the_window_is_not_sent(server, chat):
    server.context_tokens = 2048
    assert chat(messages=LONG).error.limit == 2048
    assert server.requests == []


def test_a_prompt_that_the_server_seems_to_have_cut_is_reported(server, chat):
    server.context_tokens = None
    whole = chat(answer("Blue.", usage=(2500, 2)), messages=LONG)
    assert whole.reply and whole.notices == ""
    assert "may have cut it" in chat(answer("Blue.", usage=(512, 2)), messages=LONG).notices


@pytest.mark.parametrize(
    ("reply", "limit"),
    [
        (error(400, {"error": {"type": "exceed_context_size_error", "n_ctx": 2048}}), 2048),
        (events({"error": {"message": "the request exceeds the available context size"}}), None),
        (error(400, "This model's maximum context length is 2048 tokens. Lower max_tokens."), 2048),
        (error(400, "max_tokens must be at least 1, got -186."), None),
        (error(400, "Trying to keep the first 5000 tokens when context the overflows."), None),
        (json_reply({"error": "Context size has been exceeded."}), None),
        (error(422, {"error": "`inputs` tokens + `max_new_tokens` must be <= 2048."}), 2048),
        (error(400, "litellm.ContextWindowExceededError: too much"), None),
        (error(400, {"error": {"message": "Too long", "code": "context_length_exceeded"}}), None),
        (
            error(
                400, "Input length (3000 tokens) exceeds the maximum allowed length (2048 tokens)."
            ),
            2048,
        ),
        (error(400, "Input is too long for requested model."), None),
        (error(500, "the input length exceeds the context length"), None),
    ],
)
def test_each_servers_overflow_is_recognised(runtime, server, chat, reply, limit):
    failure = chat(reply, max_tokens=100).error
    assert isinstance(failure, ContextOverflowError) and failure.limit == limit
    assert (len(server.requests), window(runtime)) == (1, limit or server.context_tokens)


def _saying(server_kind, sees):
    """The routes by which each kind of server says whether its model takes images."""
    context = {"config": {"context_length": 8192}}
    info = {"max_input_tokens": 8192, "supports_vision": sees}
    return {
        "llama.cpp": {
            "/props": {
                "default_generation_settings": {"n_ctx": 8192},
                "modalities": {"vision": sees},
            }
        },
        "Ollama": {
            "/api/ps": {"models": [{"name": "main", "context_length": 8192}]},
            "/api/show": {"capabilities": ["completion", *["vision"] * sees]},
        },
        "LM Studio": {
            "/api/v1/models": {
                "models": [
                    {"key": "main", "capabilities": {"vision": sees}, "loaded_instances": [context]}
                ]
            }
        },
        "LiteLLM": {"/model/info": {"data": [{"model_name": "main", "model_info": info}]}},
    }[server_kind]


@pytest.mark.parametrize("sees", [True, False])
@pytest.mark.parametrize("kind", ["llama.cpp", "Ollama", "LM Studio", "LiteLLM"])
def test_the_server_says_whether_its_model_takes_images(runtime, server, kind, sees):
    server.context_tokens = None
    server.routes |= {path: json_reply(value) for path, value in _saying(kind, sees).items()}
    assert asyncio.run(runtime.model.context_tokens("cli")) == 8192
    asked = len(server.received)
    assert asyncio.run(runtime.model.takes_images("cli")) is sees
    runtime.config.set("model.images", "off" if sees else "on")
    assert asyncio.run(runtime.model.takes_images("cli")) is not sees
    assert len(server.received) == asked and not server.requests
