"""Puts a source on the cluster, brings it up to date, and takes it off."""

import socket
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from strongroom_core.base.errors import NotFoundError, RefusedError, SiteError
from strongroom_core.base.events import Events, Progress
from strongroom_core.base.storage.locks import Locks
from strongroom_core.cluster import layout
from strongroom_core.cluster.bulk import REQUEST_SECONDS, BulkWriter, with_retries
from strongroom_core.cluster.client import (
    PAGE_RECORDS,
    Cluster,
    Json,
    Searcher,
    hits_of,
    parsing_reply,
)
from strongroom_core.cluster.records import MAX_DOCUMENT_CHARS, DocumentRecords, PublishedPart
from strongroom_core.library.outgoing import Outgoing
from strongroom_core.library.readers.document import Problem

TOO_LARGE = Problem(
    "too-large", f"The site library takes {MAX_DOCUMENT_CHARS:,} characters of a document."
)


@dataclass
class Published:
    """What a publish did. Desks keep to the old index while it is `waiting_for` other folders."""

    part: PublishedPart
    sent: int = 0
    deleted: int = 0
    too_large: list[str] = field(default_factory=list)
    waiting_for: list[str] = field(default_factory=list)


@dataclass
class Publisher:
    """Publishes and withdraws sources. It keeps no state: the cluster says what is left to do."""

    _cluster: Cluster
    _locks: Locks
    _events: Events
    _home: Path

    def publish(self, files: Outgoing) -> Published:
        source = files.source
        if source.note:
            raise RefusedError(f'"{source.name}" was not published. {source.note}')
        part = PublishedPart(
            source=source.name,
            root=source.path,
            publisher=layout.hashed(socket.gethostname(), str(self._home)),
            layout=layout.LAYOUT,
            embedder=files.embedder,
        )
        with self._holding(source.name), parsing_reply():
            target = _Index(self._cluster, layout.index_of(source.name, files.embedder))
            for name in self.indexes(source.name):
                _refuse_overlap(part, _Index(self._cluster, name).parts())
            target.create()
            earlier = target.parts()
            known = next((each for each in earlier if each.key == part.key), None)
            # Until it is whole, desks say that this folder is still arriving.
            target.save(known or part)
            done = self._send(target, part, files, known)
            for moved in earlier:
                if moved.publisher == part.publisher and moved.key != part.key:
                    target.drop(moved)
            done.waiting_for = with_retries(partial(self._switch, part, target))
        return done

    def withdraw(self, source: str, folder: str = "") -> None:
        """Deletes a source's indexes, or only what was published from one folder."""
        with self._holding(source), parsing_reply():
            indexes = [_Index(self._cluster, name) for name in self.indexes(source)]
            if not indexes:
                raise NotFoundError(f"The site library has no source named {source}.")
            parts = [(index, part) for index in indexes if folder for part in index.parts()]
            wanted = [
                (index, part) for index, part in parts if _folder(part.root) == _folder(folder)
            ]
            if folder and not wanted:
                roots = ", ".join(sorted({part.root for _, part in parts}))
                raise NotFoundError(f"{source} was not published from {folder}, but from {roots}.")
            for index, part in wanted:
                index.drop(part)
            for index in indexes:
                if not folder or not index.parts():
                    index.delete()

    def _holding(self, source: str) -> AbstractContextManager[None]:
        return self._locks.hold(f"publish {source.casefold()}", f"{source} is being published.")

    def _send(
        self, target: "_Index", part: PublishedPart, files: Outgoing, known: PublishedPart | None
    ) -> Published:
        there, current, done = target.versions(part), set[str](), Published(part)
        languages = set(known.languages if known else ())
        for number, file in enumerate(files):
            self._events.publish(Progress("publish", part.source, number, len(files)))
            records, text = DocumentRecords(part, file), file.text
            if file.chars > MAX_DOCUMENT_CHARS:
                text = TOO_LARGE
                done.too_large.append(file.path)
            if isinstance(text, Problem):
                part.unread += 1
            else:
                part.documents += 1
                part.passages += file.passages
                part.embedded += file.embedded
            current.add(records.version)
            if there.pop(records.key, None) == records.version:
                continue
            done.sent += 1
            if isinstance(text, Problem):
                target.writer.put(records.unread(text))
                continue
            loaded = text()
            for child in records.children(loaded):
                target.writer.put(child)
            if not records.languages <= languages:
                # Saved first, or a kill would leave stems that no desk asks for.
                languages |= records.languages
                target.save(
                    (known or _begun(part)).model_copy(update={"languages": sorted(languages)})
                )
            target.writer.put(records.own(loaded), after_the_rest=True)
        target.writer.flush()
        self._events.publish(
            Progress("publish", part.source, len(files), len(files), finished=True)
        )
        if there and files.is_outdated:
            # A file that was being read again would pass for a deleted one.
            raise RefusedError(f"{part.source} changed while it was published. Publish it again.")
        done.deleted = len(there)
        target.delete_files(there)
        target.sweep(part, current)
        part.is_whole, part.published, part.languages = True, time.time(), sorted(languages)
        target.save(part)
        return done

    def _switch(self, own: PublishedPart, target: "_Index") -> list[str]:
        """Points the alias at the target once that has every folder. Returns those it lacks."""
        alias = layout.alias_of(own.source)
        indexes = self.indexes(own.source)
        live = [name for name, about in indexes.items() if alias in about["aliases"]]
        if target.name in live:
            return []
        whole = {part.key for part in target.parts() if part.is_whole}
        old = [part for name in live for part in _Index(self._cluster, name).parts()]
        lacking = [p.root for p in old if p.key not in whole and p.publisher != own.publisher]
        if not lacking:
            actions = [{"add": {"index": target.name, "alias": alias}}]
            actions += [{"remove_index": {"index": name}} for name in live]
            # Only the whole switch is tried again: if just the reply was lost, it is done.
            self._cluster.send("POST", "_aliases", {"actions": actions}, REQUEST_SECONDS)
        return lacking

    def indexes(self, source: str, *, tries_again: bool = True) -> Json:
        """By name, the aliases and mapping of each of a source's indexes."""
        ask = partial(self._cluster.send, "GET", layout.indexes_of(source), None, REQUEST_SECONDS)
        return with_retries(ask) if tries_again else ask()


class _Index:
    def __init__(self, cluster: Cluster, name: str) -> None:
        self._cluster, self.name = cluster, name
        self._searcher = Searcher(cluster, [name], seconds=REQUEST_SECONDS)
        self.writer = BulkWriter(cluster, name)

    def create(self) -> None:
        about = _call(self._cluster, "GET", f"{self.name}?ignore_unavailable=true").get(self.name)
        if about and "_meta" in about["mappings"]:
            return
        if about:
            # OpenSearch made it up for a publisher that wrote on after it was withdrawn.
            self.delete()
        try:
            _call(self._cluster, "PUT", self.name, layout.definition())
        except SiteError as error:
            # Another publisher was quicker.
            if "already exists" not in str(error):
                raise

    def delete(self) -> None:
        _call(self._cluster, "DELETE", f"{self.name}?ignore_unavailable=true")

    def parts(self) -> list[PublishedPart]:
        return [
            PublishedPart(**each["data"]) for each in self._records(layout.of_kind("part"), "data")
        ]

    def save(self, part: PublishedPart) -> None:
        self.writer.put(part.record(), after_the_rest=True)
        self._refresh()

    def versions(self, part: PublishedPart) -> dict[str, str]:
        """By key, the version of each of its documents and unread files."""
        filters = [{"terms": {"kind": ["document", "unread"]}}, {"term": {"part": part.key}}]
        found = self._records({"bool": {"filter": filters}}, "key", "version")
        return {each["key"]: each["version"] for each in found}

    def delete_files(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.writer.delete(key, key)
        self._refresh()

    def sweep(self, part: PublishedPart, current: set[str]) -> None:
        """Deletes the passages and texts of every other version, whichever run left them."""
        composite: Json = {
            "size": PAGE_RECORDS,
            "sources": [{"v": {"terms": {"field": "version"}}}],
        }
        own = {"term": {"part": part.key}}
        while True:
            body = {"size": 0, "query": own, "aggs": {"versions": {"composite": composite}}}
            page = self._search(body)["aggregations"]["versions"]
            if not page["buckets"]:
                return
            stale = {bucket["key"]["v"] for bucket in page["buckets"]} - current
            body = {
                "size": PAGE_RECORDS,
                "query": {"terms": {"version": [*stale]}},
                "_source": ["key"],
            }
            while stale and (hits := hits_of(self._search(body))):
                for hit in hits:
                    self.writer.delete(hit["_id"], hit["_source"]["key"])
                self._refresh()
            composite["after"] = page["after_key"]

    def drop(self, part: PublishedPart) -> None:
        self.delete_files(self.versions(part))
        self.sweep(part, set())
        self.delete_files([part.key])

    def _search(self, body: Json) -> Json:
        return with_retries(lambda: self._searcher.search(body))[0]

    def _records(self, query: Json, *fields: str) -> list[Json]:
        pages = partial(self._searcher.pages, query, fields)
        return with_retries(lambda: [hit["_source"] for page in pages() for hit in page])

    def _refresh(self) -> None:
        """Makes all that was written searchable, on every copy."""

        def attempt() -> None:
            reply = self._cluster.send("POST", f"{self.name}/_refresh", None, REQUEST_SECONDS)
            if reply["_shards"]["failed"]:
                raise SiteError("A shard of the site library did not refresh.", is_transient=True)

        self.writer.flush()
        with_retries(attempt)


def _call(cluster: Cluster, method: str, path: str, body: object = None) -> Json:
    return with_retries(lambda: cluster.send(method, path, body, REQUEST_SECONDS))


def _begun(part: PublishedPart) -> PublishedPart:
    return part.model_copy(update=dict.fromkeys(("documents", "passages", "embedded", "unread"), 0))


def _folder(root: str) -> str:
    return root.replace("\\", "/").rstrip("/") + "/"


def _refuse_overlap(own: PublishedPart, parts: list[PublishedPart]) -> None:
    for other in parts:
        outer, inner = sorted(map(_folder, (own.root, other.root)), key=len)
        if inner.startswith(outer) and other.key != own.key and other.publisher != own.publisher:
            raise RefusedError(
                f"{own.source} is already published from {other.root}, which overlaps {own.root}. "
                "Give each publisher a folder of its own, or withdraw that one with --folder."
            )
