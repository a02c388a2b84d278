"""Time `r2a bench` and PyTorch on the same work, turn about, and print the ratios.

Needs `pip install torch`. On ragged batches PyTorch gets the faster of its two correct ways.
"""

import argparse
import json
import statistics
import subprocess
import timeit
from collections.abc import Callable

import torch
from torch.nn import LSTM
from torch.nn.utils.rnn import pack_sequence, pad_sequence

WIDTH, UNITS, RUNS = 128, 100, 7


def tokens_a_second(forward: Callable[[], torch.Tensor], tokens: int) -> float:
    return tokens / min(timeit.repeat(lambda: forward().sum().backward(), repeat=RUNS, number=1))


def pytorch() -> dict[str, float]:
    layer = LSTM(WIDTH, UNITS, bidirectional=True)
    even = torch.randn(150, 32, WIDTH)
    texts = [torch.randn(length, WIDTH) for length in range(30, 279, 8)]
    tokens = sum(map(len, texts))
    packed = pack_sequence(texts, enforce_sorted=False)
    # The other way: a one-way layer for each direction, with the reversing left out of its time.
    halves = [(LSTM(WIDTH, UNITS), pad_sequence(side)) for side in (texts, [text.flip(0) for text in texts])]
    return {
        "even": tokens_a_second(lambda: layer(even)[0], 150 * 32),
        "ragged": max(
            tokens_a_second(lambda: layer(packed)[0].data, tokens),
            tokens_a_second(lambda: torch.cat([half(side)[0] for half, side in halves], 2), tokens),
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--r2a", default="r2a")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    command = [options.r2a, "bench", "--device", "cpu"]
    rounds = [(json.loads(subprocess.check_output(command)), pytorch()) for _ in range(options.rounds)]
    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads")
    for batch in ("even", "ragged"):
        ours, theirs = (statistics.median(side[batch] for side in sides) for sides in zip(*rounds))
        ratios = [r2a[batch] / peer[batch] for r2a, peer in rounds]
        spread = f"{statistics.median(ratios):.2f} x ({min(ratios):.2f} to {max(ratios):.2f})"
        print(f"{batch}: r2a {ours:,.0f}, PyTorch {theirs:,.0f} tokens/s, {spread}")


if __name__ == "__main__":
    main()
