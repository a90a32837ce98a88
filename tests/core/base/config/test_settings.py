import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strongroom_core.base.config.declarations import declarations
from strongroom_core.base.config.layer import read_layer
from strongroom_core.base.config.reference import reference_page
from strongroom_core.base.config.statements import decode_settings, statements
from strongroom_core.base.config.values import SettingError, as_text, checked, plain
from strongroom_core.base.errors import StorageError
from strongroom_core.base.events import Changed
from strongroom_core.runtime import Runtime
from support.redaction_cases import secret


def test_a_value_is_kept_until_it_is_reset(config, paths):
    config.set("agent.max_rounds", 3)
    with Runtime(paths) as later:
        assert later.config.current.agent.max_rounds == 3
        assert later.config.get("agent.max_rounds").origin == "user"
        later.config.reset("agent.max_rounds")
    assert (config.get("agent.max_rounds").value, config.get("agent.max_rounds").origin) == (
        8,
        "default",
    )


@pytest.mark.parametrize(
    ("key", "typed", "expected"),
    [
        ("ai.enabled", "False", False),
        ("AI.Enabled", " off ", False),
        ("agent.max_rounds", " 4", 4),
        ("model.name", "7", "7"),
        ("model.name", "true", "true"),
        ("embedding.query_prefix", "query: ", "query: "),
        ("embedding.provider", "None", "none"),
        ("allowance.limit", "0.10", Decimal("0.10")),
        ("allowance.limit", "", None),
        ("tools.disabled", "", ()),
        ("tools.disabled", "[]", ()),
        ("tools.disabled", "save_note, query_table", ("save_note", "query_table")),
        ("tools.disabled", '["save_note", "query_table"]', ("save_note", "query_table")),
        ("tools.disabled", "[save_note,query_table]", ("save_note", "query_table")),
        ("library.allowed_folders", r"C:\Reports, old;D:\new", (r"C:\Reports, old", r"D:\new")),
        ("library.allowed_folders", r'["C:\temp", "D:\new"]', (r"C:\temp", r"D:\new")),
        ("library.allowed_folders", json.dumps([r"C:\a,b"]), (r"C:\a,b",)),
        ("redaction.patterns", r"[A-Z]{2,3}-[0-9]", (r"[A-Z]{2,3}-[0-9]",)),
        ("guardrails.input_patterns", '{"code.word": "a|b"}', {"code.word": "a|b"}),
        ("guardrails.input_patterns", "one = a=b\r\ntwo = c", {"one": "a=b", "two": "c"}),
        ("guardrails.input_patterns.Card number", r"\d{16}", r"\d{16}"),
    ],
)
def test_typed_text_becomes_the_settings_own_type(config, key, typed, expected):
    config.set(key, typed)
    assert config.get(key).value == expected


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("agent.max_round", "3", "Did you mean agent.max_rounds"),
        ("model.max_rounds", "3", "Did you mean agent.max_rounds"),
        ("agent.max_rounds", "many", "must be a whole number"),
        ("agent.max_rounds", "0", "must be greater than or equal to 1"),
        ("agent.max_rounds", True, "not a switch"),
        ("agent.max_seconds", "nan", "finite"),
        ("ai.enabled", "maybe", "must be true or false"),
        ("embedding.provider", "cloud", "'multilingual', 'endpoint' or 'none'"),
        ("pricing.main.input", "2,5", "must be a number, such as 2.5"),
        ("pricing.main.input", "-1", "greater than or equal to 0"),
        ("pricing.main.inptu", "1", "one of: input, cached_input"),
        ("redaction.patterns", "(", "not a regular expression"),
        ("guardrails.input_patterns", "secret", "name = value"),
    ],
)
def test_a_bad_value_is_explained_and_not_stored(config, paths, key, value, message):
    with pytest.raises(SettingError, match=message):
        config.set(key, value)
    assert not paths.settings_file.exists()


def test_a_models_name_can_hold_dots(config):
    config.set("pricing.Qwen2.5-7B:q4.input", "0.1")
    config.set("pricing.qwen2.5-7b:q4.output", "0.3")
    config.set("pricing.other", {"input": 1})
    price = config.current.pricing["Qwen2.5-7B:q4"]
    assert (price.input, price.output) == (Decimal("0.1"), Decimal("0.3"))
    config.reset("pricing.Qwen2.5-7B:q4")
    assert [key for key in config.values() if key.startswith("pricing")] == ["pricing.other.input"]


def test_an_edit_by_hand_applies_and_is_announced(config, paths, runtime):
    config.set("agent.max_rounds", 3)
    heard = []
    runtime.events.subscribe(heard.append)
    for rounds in range(4, 8):
        paths.settings_file.write_text(f"agent.max_rounds = {rounds}", encoding="utf-8")
        assert config.current.agent.max_rounds == rounds
        assert config.current is config.current
    assert heard == [Changed("settings")] * 4


def test_a_broken_file_is_named_and_never_overwritten(config, paths):
    text = "[agent]\nmax_rounds = 3\n\n[ai]\nenabled = False\n"
    paths.home.mkdir()
    paths.settings_file.write_text(text, encoding="utf-8")
    assert f"{paths.settings_file}, line 5" in config.problem
    assert config.current.agent.max_rounds == 3
    assert config.current.ai.enabled is False
    with pytest.raises(StorageError, match="line 5"):
        config.set("agent.max_rounds", 4)
    assert paths.settings_file.read_text(encoding="utf-8") == text


def test_processes_that_set_at_once_lose_nothing(config):
    script = (
        "import sys; from strongroom_core.runtime import Paths, Runtime\n"
        "config = Runtime(Paths.for_user()).config; print(flush=True); input()\n"
        "for n in range(10): config.set(f'pricing.{sys.argv[1]}{n}.input', n)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    children = [subprocess.Popen([sys.executable, "-c", script, name], **pipes) for name in "ab"]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.write(b"\n")
        child.stdin.flush()
    for child in children:
        child.communicate()
    assert [child.returncode for child in children] == [0, 0]
    assert len(config.current.pricing) == 20


def test_each_change_is_audited_once(config, runtime):
    for _ in range(2):
        config.set("agent.max_rounds", "3")
    (row,) = runtime.audit.rows()
    assert (row.kind, row.name, row.detail["old"], row.detail["new"]) == (
        "setting",
        "agent.max_rounds",
        8,
        3,
    )


def test_every_default_reads_back_from_the_text_that_shows_it():
    for each in declarations():
        assert each.title and each.description, each.key
        if each.type != "table":
            assert [*map(plain, checked(each.key, as_text(each.default)).values())] == [
                plain(each.default)
            ]


@given(
    st.lists(
        st.sampled_from([*"[]{}\"'=.,#\\ \n1a", "model", "users", "preset", "pricing"]), max_size=20
    ).map("".join)
)
def test_no_file_makes_the_reader_fail(text):
    layer = read_layer(statements(text, "file"), "policy")
    assert all(fault.startswith("file, line ") for fault in layer.faults)


def test_the_reference_page_is_current():
    page = Path(__file__).parents[4] / "docs" / "admin" / "settings.md"
    assert page.read_text("utf-8") == reference_page(), (
        "run: strongroom config reference docs/admin/settings.md"
    )


def test_the_commands_show_value_origin_and_lock(cli, policy, paths):
    policy('[model]\nname = "main"')
    assert cli("config", "set", "pricing.gpt-4.1.input", "2.5").status == 0
    got = cli("config", "get", "pricing.gpt-4.1.input", "--json").json
    assert (got["value"], got["origin"], got["locked"]) == (2.5, "user", False)
    assert cli("config", "get", "model.name").out == "main\n"
    assert cli("config", "list", "--json").json["model.name"]["locked"] is True
    refused = cli("config", "set", "model.name", "other")
    assert refused.status == 1
    assert f"policy ({paths.policy_file}, line 2)" in refused.err
    assert cli("config", "get", "no.such").status == 1


def test_edits_by_hand_are_audited_once_by_the_next_command(cli, paths, policy):
    cli("config", "set", "agent.max_rounds", "3")
    paths.settings_file.write_text("agent.max_seconds = 30", encoding="utf-8")
    policy("agent.actions = false")
    cli("config", "list")
    rows = cli("audit", "--json").json[1:]
    assert sorted((row["name"], row["detail"]["new"], row["detail"]["by"]) for row in rows) == [
        ("agent.actions", False, "policy"),
        ("agent.max_rounds", 8, "user"),
        ("agent.max_seconds", 30, "user"),
    ]


def test_a_change_that_cannot_be_audited_now_is_audited_later(cli, paths):
    paths.home.mkdir()
    paths.app_db.write_bytes(b"garbage" * 1000)
    assert cli("config", "set", "agent.max_rounds", "3").status == 0
    cli("salvage")
    assert "agent.max_rounds" in cli("audit").out


def test_a_mistake_in_the_users_file_is_no_way_around_retention(runtime, paths, policy):
    policy("sessions.retention_days = 30")
    runtime.sessions.create()
    runtime.app_db.rows("UPDATE sessions SET updated = 0")
    paths.settings_file.write_text("nonsense", encoding="utf-8")
    runtime.sessions.expire()
    assert runtime.app_db.rows("SELECT * FROM sessions") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saving_a_setting_keeps_the_comments_in_the_file(config, paths, encoding):
    paths.home.mkdir(exist_ok=True)
    paths.settings_file.write_text(
        "# Mine\n[agent]\nmax_rounds = 3  # was 5\n# Slow server\nmax_seconds = 9\n"
        "# The lab's\n[model]\nname = '#1'\n",
        encoding,
    )
    config.set("agent.max_rounds", 4)
    config.reset("agent.max_seconds")
    assert paths.settings_file.read_text("utf-8") == (
        "# Mine\n[agent]\nmax_rounds = 4  # was 5\n# Slow server\n"
        "# The lab's\n[model]\nname = '#1'\n"
    )
    config.reset("agent.max_rounds")
    assert paths.settings_file.read_text("utf-8").startswith("# was 5\n# Mine\n[agent]\n# Slow")


SPELLINGS = [
    "",
    "model.name = 'a'  # Mine\nagent.max_rounds = 3\nmodel.retries = 1",
    "'model.name' = 'a'  # Mine\n[Agent]\nMax_Rounds = 3",
    "model = { name = 'a' }  # Mine\nallowance = { daily = { cli = 1 } }",
    "[allowance.daily]\ncli = 1\n[model]  # Mine\nname = 'a'\n[allowance]\nlimit = 2",
    "[model]\nname = 'a'\n[model]\nretries = 1  # Mine",
    "[pricing.gpt-4.1]\ninput = 1  # Mine\n[tools]\ndisabled = [\n  'a',  # Mine too\n]",
    "pricing = 'gpt-4.1.input = 1'  # Mine\nguardrails.input_patterns = {}",
]
CHANGES = [
    ("model.name", "b # c"),
    ("agent.instructions", "One\nTwo\\n"),
    ("agent.max_rounds", 5),
    ("allowance.daily.cli", 2.5),
    ("allowance.limit", None),
    ("pricing.gpt-4.1.input", 3),
    ("guardrails.input_patterns", {"a.b": r"\d"}),
    ("tools.disabled", ["b"]),
]


@given(
    st.sampled_from(SPELLINGS),
    st.lists(st.tuples(st.sampled_from(CHANGES), st.booleans()), max_size=4),
)
def test_saving_changes_one_setting_and_loses_no_comment(config, paths, written, edits):
    paths.home.mkdir(exist_ok=True)
    paths.settings_file.write_text(written, "utf-8")
    for (key, value), is_reset in edits:
        expected = {name: plain(config.get(name).value) for name, _ in CHANGES if name != key}
        if is_reset:
            config.reset(key)
            assert config.get(key).origin == "default"
        else:
            config.set(key, value)
            expected[key] = value
        assert {name: plain(config.get(name).value) for name in expected} == expected
    assert config.problem is None
    assert paths.settings_file.read_text("utf-8").count("# Mine") == written.count("# Mine")


def test_reading_settings_does_not_load_the_library_that_writes_them(config):
    config.set("agent.max_rounds", 3)
    script = (
        "import sys; from strongroom_core.surfaces.cli.main import run\n"
        "run(['config', 'get', 'agent.max_rounds']); print('tomlkit' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"3", b"False"]


@pytest.mark.parametrize(
    "written",
    [
        "model.name = 'a'\nagent.max_rounds = 3",
        "'model.name' = 'a'\n[Agent]\nMax_Rounds = 3",
        "model = { name = 'a' }\nagent = { max_rounds = 3 }",
        "[model]\nname = 'a'\n[agent]\nmax_rounds = 3\n[model]\nretries = 1",
        "model.name = 'a'\nagent.max_rounds = 3\nmodel.retries = 1\n[allowance.daily]\ncli = 1",
    ],
)
def test_a_setting_is_saved_however_the_file_spells_the_others(config, paths, written):
    paths.home.mkdir(exist_ok=True)
    paths.settings_file.write_text(f"# Mine\n{written}", "utf-8")
    changes = {
        "model.gate": "b",
        "pricing.gpt-4.1.input": 2,
        "allowance.limit": 5,
        "model.name": "c",
    }
    for key, value in changes.items():
        config.set(key, value)
    expected = changes | {"agent.max_rounds": 3}
    assert {key: config.get(key).value for key in expected} == expected
    assert config.problem is None and "# Mine" in paths.settings_file.read_text("utf-8")


@pytest.mark.parametrize(
    "key", ["model.name", "model.endpoint", "model.key_header", "tools.disabled"]
)
def test_a_key_that_is_pasted_into_a_setting_is_not_saved(runtime, paths, key):
    runtime.keys.set("https://llm.site.example", "the-sites-own")
    for pasted in (secret("issued"), "9f86d081884c7d659a2feaa0c55ad015", "the-sites-own"):
        with pytest.raises(SettingError, match="looks like a key") as refusal:
            runtime.config.set(key, pasted)
        assert pasted not in str(refusal.value)
    assert not paths.settings_file.exists()
    runtime.config.set("model.name", "hf.co/unsloth/Qwen3-30B-A3B-Instruct-2507-GGUF:Q4_K_M")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["", "\n", "#é", "#Ā", "banner.text = 'Секретно'"])
def test_a_file_reads_the_same_in_every_unicode_encoding(text, encoding, mark):
    assert decode_settings((mark + text).encode(encoding)) == text


def test_a_no_break_space_from_a_web_page_is_named():
    [fault] = read_layer(statements("agent.max_rounds =\xa03", "settings.toml"), "user").faults
    assert "no-break space" in fault
