"""A served classifier's rate for 32 clients with one text each, as a share of `predict`'s on a file."""

import argparse
import asyncio
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

CLIENTS = 32
ROUNDS = 3


def seconds_to_predict(classifier: Path, texts: list[str]) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json.dumps({"text": text}) + "\n" for text in texts)
        file.flush()
        start = time.monotonic()
        command = [os.environ["R2A"], "predict", "--device", "cpu", str(classifier), file.name]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return time.monotonic() - start


async def seconds_to_serve(address: str, texts: list[str]) -> float:
    """The clients share the server's cores, so they speak only as much HTTP as they must."""
    start_of_request = b"POST /api/v1/predict HTTP/1.1\r\nHost: r2a\r\nAuthorization: Bearer token\r\n"
    bodies = [json.dumps({"texts": [text]}).encode() for text in texts]
    waiting = iter([start_of_request + b"Content-Length: %d\r\n\r\n" % len(body) + body for body in bodies])

    async def client() -> None:
        host, port = address.split(":")
        reader, writer = await asyncio.open_connection(host, port)
        for request in waiting:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        writer.close()

    start = time.monotonic()
    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("classifier", type=Path)
    parser.add_argument("texts", type=Path, help="JSON Lines")
    arguments = parser.parse_args()
    texts = [json.loads(line)["text"] for line in arguments.texts.read_bytes().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        command = [os.environ["R2A"], "serve", "--addr", "127.0.0.1:0", "--data-dir", folder]
        command += ["--classifier", str(arguments.classifier)]
        environment = {**os.environ, "R2A_PREDICT_TOKEN": "token"}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            try:
                address = server.stdout.readline().split("/")[2]
                rounds = []
                for _ in range(ROUNDS):
                    # The server has loaded its classifier already.
                    loading = seconds_to_predict(arguments.classifier, texts[:1])
                    on_file = seconds_to_predict(arguments.classifier, texts) - loading
                    rounds.append((on_file, asyncio.run(seconds_to_serve(address, texts))))
            finally:
                server.terminate()
    on_file, served = (len(texts) / median(own) for own in zip(*rounds, strict=True))
    print(
        f"Texts a second: {on_file:.0f} from a file, and {served:.0f} served, which is {served / on_file:.0%}."
    )


if __name__ == "__main__":
    main()
