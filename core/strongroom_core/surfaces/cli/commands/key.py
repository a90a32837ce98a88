"""`key`: the API key, which is never taken from the command line itself."""

import argparse
import getpass
import sys

from strongroom_core.base.errors import StrongroomError
from strongroom_core.runtime import Runtime
from strongroom_core.surfaces.cli.command import Commands, Output

_OTHERS = {"--embedding": "embedding.endpoint", "--proxy": "model.proxy", "--site": "site.url"}


def register(commands: Commands) -> None:
    group = commands.group("key", "Store or remove the key for the model endpoint.")
    setter = group.add("set", _set, "Read a key from standard input or a hidden prompt.")
    # Without this, the usage error for a key given here would print the key again.
    setter.add_argument("stray", nargs="*", help=argparse.SUPPRESS)
    clearer = group.add("clear", _clear, "Remove the key from the keyring.")
    status = group.add("status", _status, "Say whether a key is stored, without showing it.")
    for parser in (setter, clearer):
        parser.add_argument("--personal", action="store_true", help="your own key, not the site's")
    for parser in (setter, clearer, status):
        parser.set_defaults(setting="model.endpoint")
        others = parser.add_mutually_exclusive_group()
        for option, setting in _OTHERS.items():
            others.add_argument(
                option, dest="setting", action="store_const", const=setting, help=f"for {setting}"
            )


def _set(runtime: Runtime, options: argparse.Namespace, output: Output) -> int:
    from strongroom_core.base.secrets.api_keys import MAX_KEY_CHARS, KeyKind
    from strongroom_core.base.secrets.keyring import KeyringAccessError

    if options.stray:
        output.message(
            "A key on the command line can be seen by other users, so it was not stored. "
            "Run `strongroom key set` alone, or pipe the key into it."
        )
        return 2
    origin = _origin(runtime, options)
    kind: KeyKind = "personal" if options.personal else "site"
    if sys.stdin and sys.stdin.isatty():
        secret = getpass.getpass(f"Key for {origin}: ")
    else:
        secret = sys.stdin.read(2 * MAX_KEY_CHARS) if sys.stdin else ""
    try:
        runtime.keys.set(origin, secret, kind, keep=False)
    except KeyringAccessError as error:
        raise StrongroomError(
            f"The key was not stored. {error} "
            "The window can hold a key in memory for as long as it is open."
        ) from error
    output.result({"origin": origin, "kind": kind}, f"Stored the key for {origin} in the keyring.")
    return 0


def _clear(runtime: Runtime, options: argparse.Namespace, output: Output) -> None:
    origin = _origin(runtime, options)
    removed = runtime.keys.clear(origin, only_personal=options.personal)
    text = f"Removed the key for {origin}." if removed else f"No key was stored for {origin}."
    output.result({"origin": origin, "removed": removed}, text)


def _status(runtime: Runtime, options: argparse.Namespace, output: Output) -> None:
    origin = _origin(runtime, options)
    key = runtime.keys.get(origin, may_prompt=False)
    output.result(
        {"origin": origin, "kind": key and key.kind, "keyring": runtime.keys.check().state},
        f"A {key.kind} key is stored for {origin}." if key else runtime.keys.why_missing(origin),
    )


def _origin(runtime: Runtime, options: argparse.Namespace) -> str:
    from strongroom_core.base.secrets.api_keys import origin

    if url := runtime.config.get(options.setting).value:
        return origin(url)
    raise StrongroomError(
        "A key is filed under its server's address, so set that first: "
        f"`strongroom config set {options.setting} URL`."
    )
