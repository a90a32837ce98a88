import pytest

from strongroom_core.models.llm.messages import Message, ToolCall
from support.model_server import error, json_reply

HISTORY = [
    Message("system", "Be brief."),
    Message("user", "Which colour?"),
    Message("assistant", "", (ToolCall("call_a-long-id", "search_documents", "{}"),)),
    Message("tool", "[1] It is blue.", call_id="call_a-long-id"),
]
SCHEMA = {"type": "object"}


def test_without_tools_the_history_is_plain_alternating_text(server, chat):
    chat("Blue.", messages=HISTORY)
    (body,) = server.requests
    assert not {"tools", "tool_choice"} & body.keys()
    assert [message["role"] for message in body["messages"]] == ["system", "user"]
    assert body["messages"][1]["content"].endswith("[1] It is blue.")


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "registry.ollama.ai/library/small:latest does not support tools"),
        error(400, '"auto" tool choice requires --enable-auto-tool-choice to be set'),
        error(500, "tools param requires --jinja flag"),
        error(500, "Cannot use tools with stream"),
        error(400, "Unrecognized request argument supplied: tools"),
        error(422, {"detail": [{"loc": ["body", "tools"], "msg": "Extra inputs not permitted"}]}),
        error(404, "No endpoints found that support tool use"),
    ],
)
def test_refused_tools_are_dropped_and_remembered(server, chat, waits, refusal):
    first = chat(refusal, "Blue.", tools=True, messages=HISTORY)
    assert first.reply.tools_refused and "cannot use tools" in first.notices
    assert chat("Red.", tools=True).reply.tools_refused
    assert ["tools" in body for body in server.requests] == [True, False, False]
    assert "tool_calls" not in str(server.requests[1]) and waits == []


def test_tools_are_not_sent_where_llama_cpp_says_it_would_drop_them(server, chat):
    server.context_tokens = None
    server.routes["/props"] = json_reply({"chat_template_caps": {"supports_tools": False}})
    assert chat("Blue.", tools=True).reply.tools_refused
    assert "tools" not in server.requests[0]


def test_a_change_that_did_not_help_is_not_remembered(server, chat):
    chat(error(400, "tools: unknown problem"), error(400, "Still wrong"), tools=True)
    assert not chat("Blue.", tools=True).reply.tools_refused


def test_azures_reasoning_models_get_the_parameters_that_they_take(server, chat):
    def azure(body):
        for name in ("stream_options", "max_tokens", "temperature"):
            if name in body:
                said = f"Unsupported parameter: '{name}'. Use 'max_completion_tokens' or none."
                return error(400, {"error": {"message": said, "param": name}})
        return "Blue."

    server.respond = azure
    assert chat(max_tokens=50).reply and chat(max_tokens=60).reply
    assert len(server.requests) == 5
    assert server.requests[-1].keys() == {"model", "messages", "stream", "max_completion_tokens"}


@pytest.mark.parametrize("said", ["'response_format.type' must be 'text'", "Bad request"])
def test_a_schema_is_sent_until_it_is_refused(server, chat, said):
    assert chat(error(400, said), "{}", json_schema=SCHEMA).reply.text == "{}"
    chat("{}", json_schema=SCHEMA)
    assert server.requests[0]["response_format"]["json_schema"]["schema"] == SCHEMA
    assert ["response_format" in body for body in server.requests] == [True, False, False]


def test_a_schema_never_goes_with_tools(server, chat):
    chat("Blue.", tools=True, json_schema=SCHEMA)
    assert "response_format" not in server.requests[0]


def test_mistral_gets_ids_of_nine_characters(server, chat):
    said = "Tool call id was call_a-long-id but must be a-z, A-Z, 0-9, with a length of 9."
    assert not chat(error(400, said), "Blue.", tools=True, messages=HISTORY).reply.tools_refused
    *_, asked, answered = server.requests[1]["messages"]
    assert asked["tool_calls"][0]["id"] == answered["tool_call_id"]
    assert len(answered["tool_call_id"]) == 9


def test_a_template_without_a_system_role(server, chat):
    chat(error(400, "System role not supported"), "Blue.", messages=HISTORY[:2])
    assert server.requests[1]["messages"] == [
        {"role": "user", "content": "Be brief.\n\nWhich colour?"}
    ]


def test_an_outage_that_mentions_a_parameter_changes_nothing(server, chat):
    chat(error(503, "upstream stream error in tools; contact support"), "Blue.", tools=True)
    assert server.requests[0] == server.requests[1]


@pytest.mark.parametrize(
    ("said", "sent"),
    [
        (
            "max_tokens is too large: 8192. This model supports at most 4096 completion tokens.",
            4096,
        ),
        ("Error 400: max_tokens: 8192 > 4096, which is the maximum for model-5000-beta", 4096),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 4096]", 4096),
        ("Error code: 400 - max_tokens is too large", None),
    ],
)
def test_a_model_with_a_small_output_limit_is_asked_for_no_more(server, chat, said, sent):
    def limit(body):
        return body.get("max_tokens") or body.get("max_completion_tokens")

    server.respond = lambda body: error(400, said) if (limit(body) or 0) > 4096 else "Blue."
    assert chat(max_tokens=8192).reply
    server.requests.clear()
    assert chat(max_tokens=8192).reply
    assert [limit(body) for body in server.requests] == [sent]


@pytest.mark.parametrize("status", [400, 500])
def test_llama_3_gets_one_call_in_each_message(server, chat, status):
    def template(body):
        if any(len(message.get("tool_calls", [])) > 1 for message in body["messages"]):
            return error(status, "This model only supports single tool-calls at once!")
        return "Blue."

    server.respond = template
    both = tuple(ToolCall(name, "search_documents", "{}") for name in "ab")
    results = [Message("tool", "Found.", call_id=name) for name in "ab"]
    history = [*HISTORY[:2], Message("assistant", "Let me look.", both), *results]
    assert not chat(tools=True, messages=history).reply.tools_refused
    order = [
        (message["content"], message.get("tool_call_id") or message["tool_calls"][0]["id"])
        for message in server.requests[-1]["messages"][2:]
    ]
    assert order == [("Let me look.", "a"), ("Found.", "a"), ("", "b"), ("Found.", "b")]


def test_a_refused_history_does_not_cost_other_conversations_their_tools(server, chat):
    chat("Blue.", tools=True)
    refusal = error(400, "This order of tool messages is not supported")
    assert chat(refusal, "Blue.", tools=True, messages=HISTORY).reply.tools_refused
    assert not chat("Blue.", tools=True).reply.tools_refused


CLOSED = {
    "type": "object",
    "properties": {"names": {"type": "array", "items": {"type": ["string", "null"]}}},
    "required": ["names"],
    "additionalProperties": False,
}


@pytest.mark.parametrize(
    ("schema", "is_strict"),
    [
        (CLOSED, True),
        (CLOSED | {"required": []}, False),
        (CLOSED | {"properties": {"names": {"type": "string", "maxLength": 9}}}, False),
        (SCHEMA, False),
    ],
)
def test_a_schema_is_strict_where_azure_would_take_that(server, chat, schema, is_strict):
    chat("{}", json_schema=schema)
    assert server.requests[0]["response_format"]["json_schema"].get("strict", False) == is_strict


@pytest.mark.parametrize(
    ("refusal", "form"),
    [
        ("response_format: missing field `value` at line 1", {"type": "json", "value": CLOSED}),
        ("'response_format' of type 'json_schema' is not supported", {"type": "json_object"}),
    ],
)
def test_a_refused_schema_is_sent_in_the_form_that_the_server_takes(server, chat, refusal, form):
    chat(error(422, refusal), "{}", json_schema=CLOSED)
    chat("{}", json_schema=CLOSED)
    assert [body["response_format"] for body in server.requests[1:]] == [form, form]


def test_json_is_asked_for_in_words_alone_when_every_form_is_refused(server, chat):
    refusal = error(400, "json_schema and json_object are not supported")
    assert chat(refusal, refusal, "{}", json_schema=CLOSED).reply.text == "{}"
    assert "response_format" not in server.requests[2]


def test_one_refused_schema_does_not_cost_the_others(server, chat):
    chat("{}", json_schema=CLOSED)
    chat(error(400, "Failed to parse grammar"), "{}", json_schema=SCHEMA)
    chat("{}", json_schema=CLOSED)
    assert ["response_format" in body for body in server.requests] == [True, True, False, True]
