import sys
from pathlib import Path

import pytest

from strongroom_core.base import user
from strongroom_core.base.config import layer
from strongroom_core.base.config.declarations import find
from strongroom_core.base.config.resolution import LOCKED_WITH, locked_with
from strongroom_core.base.errors import RefusedError

ENDPOINT = "https://llm.site.example/v1"
ROOT = Path(__file__).parents[4]


@pytest.fixture
def hklm(monkeypatch):
    """The registry's values, by key."""
    keys = {}
    monkeypatch.setattr(layer, "read_values", lambda key: list(keys.get(key, {}).items()))
    return keys


def facts(config, key):
    value = config.get(key)
    return value.value, value.origin, value.locked


def test_a_pin_outranks_the_user_whose_value_returns_afterwards(config, policy):
    config.set("agent.max_rounds", 20)
    policy("[agent]\nmax_rounds = 4")
    assert facts(config, "agent.max_rounds") == (4, "policy", True)
    for change in (
        lambda: config.set("agent.max_rounds", 5),
        lambda: config.reset("agent.max_rounds"),
    ):
        with pytest.raises(RefusedError, match=r"policy\.toml, line 2"):
            change()
    policy("")
    assert facts(config, "agent.max_rounds") == (20, "user", False)


def test_a_preset_gives_way_to_the_user(config, policy):
    policy("[preset.allowance]\nlimit = 4")
    assert facts(config, "allowance.limit") == (4, "policy", False)
    config.set("allowance.limit", "")
    assert facts(config, "allowance.limit") == (None, "user", False)


@pytest.mark.parametrize("name", ["jo.smith", '"Jo.Smith"', r"'SITE\jo.smith'"])
def test_a_named_user_gets_their_own_values(config, policy, monkeypatch, name):
    monkeypatch.setattr(user, "user_name", lambda: r"SITE\jo.smith")
    policy(f"""
        agent.max_rounds = 4
        [users.{name}.agent]
        max_rounds = 12
        [users.{name}.preset.model]
        name = "large"
        [users.'OTHER\\jo.smith']
        ai.enabled = false
        [users.jo.work]
        ai.enabled = false
        [users.jo]
        ai.enabled = false
    """)
    assert facts(config, "agent.max_rounds") == (12, "policy", True)
    assert facts(config, "model.name") == ("large", "policy", False)
    assert config.current.ai.enabled


def test_the_users_name_is_not_taken_from_the_environment(config, policy, monkeypatch):
    real = user.user_name()
    user.user_name.cache_clear()
    for variable in ("USER", "USERNAME", "LOGNAME", "LNAME"):
        monkeypatch.setenv(variable, "chief")
    policy(f"users.chief.agent.max_rounds = 99\nusers.'{real}'.agent.max_seconds = 5")
    assert (config.current.agent.max_rounds, config.current.agent.max_seconds) == (8, 5)


@pytest.mark.parametrize(
    ("pin", "key", "value"),
    [
        (f'model.endpoint = "{ENDPOINT}"', "model.proxy", "http://proxy.example:3128"),
        (f'model.endpoint = "{ENDPOINT}"', "embedding.endpoint", "https://other.example/v1"),
        (f'model.endpoint = "{ENDPOINT}"', "site.url", "https://other.example:9200"),
        ('model.proxy = "http://proxy.example"', "model.no_proxy", "example"),
        ('model.name = "small"', "model.for_cli", "large"),
        ('model.name = "small"', "model.fallback", "large"),
        ('model.name = "small"', "model.gate", "large"),
        ('model.name = "small"', "allowance.model", "large"),
        ("allowance.limit = 5", "pricing.main.input", "0"),
        ("allowance.limit = 5", "allowance.internal_users", "me"),
        ("allowance.limit = 5", "allowance.balance", "1000"),
        ("allowance.limit = 5", "allowance.period", "day"),
        ("allowance.daily.mcp = 5", "pricing.main.input", "0"),
        ("pricing.main.input = 5", "pricing.MAIN.cached_input", "0"),
        ("sessions.retention_days = 30", "sessions.hold", "true"),
        ("sessions.history = false", "tracing.log", "true"),
    ],
)
def test_a_pin_closes_the_ways_around_it(config, policy, pin, key, value):
    untouched = config.get(key).value
    config.set(key, value)
    policy(pin)
    assert config.get(key).value == untouched
    with pytest.raises(RefusedError, match="administrator's policy"):
        config.set(key, value)


def test_a_setting_locked_with_a_pin_keeps_the_policys_preset(config, policy):
    policy('model.name = "large"\npreset.model.fallback = "small"')
    assert facts(config, "model.fallback") == ("small", "policy", True)


def test_a_pinned_allowance_allows_personal_keys_only_if_it_says_so(config, policy):
    policy("allowance.limit = 5")
    assert facts(config, "keys.personal") == (False, "policy", True)
    policy("allowance.limit = 5\nkeys.personal = true")
    assert config.current.keys.personal


def test_the_table_of_locks_names_real_settings():
    for pinned, patterns in LOCKED_WITH.items():
        pinned = pinned.replace("*", "mcp")
        assert find(pinned)
        for pattern in patterns:
            assert any(key.startswith(pattern.rstrip("*")) for key in locked_with(pinned))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_file_from_notepad_reads_like_a_clean_one(config, paths, encoding):
    text = "# Für alle\r\n[Tools]\r\nDisabled = [\r\n 'a', # [one]\r\n 'b',\r\n]\r\n"
    text += "[pricing.gpt-4.1]\r\ninput = 2"
    paths.policy_file.write_bytes(text.encode(encoding))
    assert config.problem is None
    assert config.current.tools.disabled == ("a", "b")
    assert config.current.pricing["gpt-4.1"].input == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model.nmae = 'x'", "Did you mean model.name"),
        ("[modle]", "modle is not a setting"),
        ("model.name = large", "straight quotes"),
        ("model.name = “large”", "straight quotes"),
        ("agent.max_rounds = 'many'", "whole number"),
        ("banner.text = 'twice'", "set twice"),
        ("users.someone.model.nmae = 'x'", "not a setting"),
        ("users.someone = 3", "not a setting"),
        ("[[model]]", "not a setting"),
        ("tools.disabled = ['a',", "not valid TOML"),
        (r'ocr.program = "C:\Program Files"', "single quotes"),
        (r'ocr.program = "C:\tools"', "single quotes"),
        (r'redaction.patterns = ["\bX\b"]', "single quotes"),
        ("managed.source = 'site.toml'", "full path"),
    ],
)
def test_a_mistake_turns_ai_off_and_names_its_line(config, policy, line, message):
    config.set("ai.enabled", True)
    config.set("mcp.enabled", True)
    policy(f"banner.text = 'INTERNAL'\nai.enabled = true\n{line}\n[sessions]\nhistory = false\n")
    assert "policy.toml, line 3: " in config.problem
    assert message in config.problem
    settings = config.current
    assert not settings.ai.enabled and not settings.mcp.enabled
    assert (settings.banner.text, settings.sessions.history) == ("INTERNAL", False)
    with pytest.raises(RefusedError):
        config.set("ai.enabled", True)


@pytest.mark.parametrize(
    "text",
    [
        "[sessions]\nhistory = False\nhold = True",
        "[session]\nhistory = false\nhold = true",
        "[sessions\nhistory = false\nhold = true",
        "[sessions]\nhistroy = false\nhold: true",
    ],
)
def test_a_faulty_line_does_not_loosen_what_it_meant_to_pin(config, policy, text):
    policy(text)
    assert (config.current.sessions.history, config.current.sessions.hold) == (False, True)


def test_search_works_and_nothing_is_lost_while_the_policy_is_unreadable(
    add_documents, cli, paths, tmp_path
):
    add_documents({"pump.txt": "The relief valve opens at 7.5 bar."})
    paths.policy_file.mkdir()
    found = cli("search", "relief", "--json")
    assert (found.status, len(found.json["hits"])) == (0, 1)
    assert "cannot be read" in found.err
    (tmp_path / "more").mkdir()
    assert cli("add", tmp_path / "more").status == 1
    cli("refresh")
    paths.policy_file.rmdir()
    assert cli("status", "--json").json["documents"] == 1


def test_a_file_that_is_no_policy_at_all_is_given_up(config, policy):
    policy("not a setting\n" * 20_000)
    assert "(50 more after this.)" in config.problem
    assert not config.current.sessions.history


def test_group_policy_outranks_the_file_which_outranks_the_installer(config, policy, hklm):
    hklm[layer.INSTALLER_KEY] = {"Version": "1.0", "model.name": "msi", "model.endpoint": ""}
    assert facts(config, "model.name") == ("msi", "policy", True)
    assert facts(config, "model.endpoint") == ("", "default", False)
    policy("model.name = 'file'")
    assert config.current.model.name == "file"
    hklm[layer.POLICY_KEY] = {"Model.Name": "gpo"}
    assert config.current.model.name == "gpo"
    assert config.get("model.name").place == r"HKLM\Software\Policies\Strongroom"


def test_registry_types_become_settings(config, hklm):
    hklm[layer.POLICY_KEY] = {
        "agent.actions": 0,
        "preset.agent.max_rounds": 5,
        "library.allowed_folders": [r"C:\temp", r"\\files\new"],
        "pricing": ["gpt-4.1.input = 2.5"],
    }
    assert config.problem is None
    assert facts(config, "agent.actions") == (False, "policy", True)
    assert facts(config, "agent.max_rounds") == (5, "policy", False)
    assert config.current.library.allowed_folders == (r"C:\temp", r"\\files\new")
    assert config.current.pricing["gpt-4.1"].input == 2.5
    hklm[layer.POLICY_KEY]["agent.action"] = 0
    assert config.problem.startswith(r"HKLM\Software\Policies\Strongroom: agent.action is not")


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has a registry")
def test_the_real_registry_is_read():
    names = dict(layer.read_values(r"Software\Microsoft\Windows NT\CurrentVersion"))
    assert "CurrentBuildNumber" in names


def test_check_lists_every_mistake_and_none_in_the_example(cli, tmp_path):
    assert cli("config", "check", ROOT / "installer" / "policy.example.toml").status == 0
    (tmp_path / "draft.toml").write_text("a = 1\n\nb =", encoding="utf-8")
    checked = cli("config", "check", tmp_path / "draft.toml", "--json")
    assert (checked.status, len(checked.json["faults"])) == (1, 2)
