"""A real server in the model's order: how soon an answer changes the queue, and whether the shares' intervals cover."""

import argparse
import json
import os
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median
from typing import Any

from choosing import Row, read, thinned

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Server:
    origin: str
    owner: str

    def call(self, route: str, body: object = None, token: str = "") -> Any:
        method, path = route.split()
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {token or self.owner}"}
        request = urllib.request.Request(f"{self.origin}/api/v1/{path}", data, headers, method=method)
        return json.loads(DIRECT.open(request).read() or "null")


@contextmanager
def serving(*options: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        r2a, storage = os.environ["R2A"], ["--data-dir", folder]
        owner = json.loads(
            subprocess.run([r2a, "owner-token", *storage], check=True, capture_output=True).stdout
        )
        command = [
            r2a,
            "serve",
            "--addr",
            "127.0.0.1:0",
            "--device",
            "cpu",
            "--rate-limit",
            "1000000",
            *storage,
        ]
        with subprocess.Popen(
            [*command, *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            assert server.stdout
            try:
                yield Server(server.stdout.readline().split()[-1].removesuffix("/playground"), owner["token"])
            finally:
                server.terminate()


def until(holds: Callable[[], bool]) -> None:
    while not holds():
        time.sleep(0.02)


class Study:
    """A project in the model's order, with one annotator who answers as the rows do."""

    def __init__(self, server: Server, name: str, rows: list[Row]) -> None:
        self.server, self.route, self.rows, self.answered = server, f"projects/{name}", rows, 0
        settings = {"labels": sorted({row["label"] for row in rows}), "order": "model", "attention": "off"}
        invite = server.call("POST projects", {"name": name, "settings": settings})["invite"]
        texts = "".join(
            json.dumps({"id": place, "text": row["text"]}) + "\n" for place, row in enumerate(rows)
        )
        server.call(f"POST {self.route}/items?name=texts.jsonl", texts.encode())
        self.token = server.call("POST sessions", {"invite": invite, "worker": "ann"})["token"]

    def answer(self, count: int) -> None:
        for _ in range(count):
            item = self.server.call("POST next", {}, self.token)
            row = self.rows[int(item["item"]["id"])]
            answer = {"label": row["label"], "rationales": row.get("rationales") or []}
            self.server.call(f"PUT leases/{item['lease']}/annotation", answer, self.token)
        self.answered += count

    def wait_for_model(self) -> float:
        """The seconds until the queue has a choice that knows of every answer."""

        def is_current() -> bool:
            status = self.server.call(f"GET {self.route}/learner")
            assert status["state"] != "failed", status
            return bool(status["read"] == status["ranked"] > 0 and status["learnt"] == self.answered)

        start = time.monotonic()
        until(is_current)
        return time.monotonic() - start


def delays(rows: list[Row], *options: str) -> None:
    with serving(*options) as server:
        study = Study(server, "delays", rows)
        print(f"With {len(rows)} texts, the model was ready in {study.wait_for_model():.0f} s.")
        print("| Answers so far | Median, s | Longest, s |\n|---|---|---|")
        for answered in (20, 200, 1000, 2500):
            study.answer(answered - study.answered)
            study.wait_for_model()
            seconds = []
            for _ in range(10):
                study.answer(1)
                seconds.append(study.wait_for_model())
            print(f"| {answered} | {median(seconds):.2f} | {max(seconds):.2f} |", flush=True)


def coverage(rows: list[Row], rare: str, studies: int, annotations: int) -> None:
    truth = mean(row["label"] == rare for row in rows)

    def intervals(number: int) -> list[Row]:
        """From the sample alone, and with a classifier if one can be trained."""
        study = Study(server, f"study{number}", rows)
        while study.answered < annotations:
            study.wait_for_model()
            study.answer(20)
        found = [server.call(f"GET {study.route}/shares?label={rare}")["lines"][0]]
        labels = server.call(f"GET {study.route}/report")["labels"]
        if min(label["texts"] for label in labels) >= 3:
            job = server.call(f"POST {study.route}/jobs", {"kind": "classifier", "method": "svm"})["id"]
            until(lambda: server.call(f"GET {study.route}/jobs/{job}")["state"] not in ("queued", "running"))
        found.append(server.call(f"GET {study.route}/shares?label={rare}")["lines"][0])
        server.call(f"DELETE {study.route}")
        return found

    with serving("--pretrained", "none") as server, ThreadPoolExecutor(4) as threads:
        found = list(threads.map(intervals, range(studies)))
    for name, lines in zip(("the sample alone", "with a classifier"), zip(*found, strict=True), strict=True):
        covered = mean(line["low"] <= truth <= line["high"] for line in lines)
        share, width = (
            mean(line["share"] for line in lines),
            mean(line["high"] - line["low"] for line in lines),
        )
        print(f"| {truth:.1%} | {name} | {share:.1%} | {100 * width:.1f} | {covered:.1%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--studies", type=int, default=100)
    parts = ["delays", "million", "coverage"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    comments = read(arguments.data / "offensive-vi/pool.jsonl")
    if "delays" in arguments.parts:
        delays(read(arguments.data / "hotel-cleanliness/large.jsonl.gz")[:10_000])
    if "million" in arguments.parts:
        copies = enumerate(islice(cycle(comments), 1_000_000))
        delays([{**row, "text": f"{row['text']} {number}"} for number, row in copies], "--pretrained", "none")
    if "coverage" in arguments.parts:
        print("| True share | Shares from | Mean estimate | Width | Covered |\n|---|---|---|---|---|")
        for rows in (thinned(comments, "offensive", 0), comments):
            coverage(rows, "offensive", arguments.studies, annotations=240)


if __name__ == "__main__":
    main()
