"""R2A in PyTorch, as a peer to time. Each LSTM can run in either of PyTorch's two correct ways."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

WAYS = ("padded", "packed")
BATCH, TARGET_PIECES, CRITIC_STEPS, BINS = 32, 80, 3, 100


class BiLstm(nn.Module):
    """`[time, texts, width]` in and out. Padded, it is a one-way layer for each direction."""

    def __init__(self, width: int, units: int, way: str) -> None:
        super().__init__()
        self.is_packed = way == "packed"
        count = 1 if self.is_packed else 2
        self.layers = nn.ModuleList(nn.LSTM(width, units, bidirectional=self.is_packed) for _ in range(count))

    def weights(self, direction: int) -> list[Tensor]:
        return list(self.parameters())[4 * direction :][:4]

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        if self.is_packed:
            packed = pack_padded_sequence(inputs, lengths.cpu(), enforce_sorted=False)
            return pad_packed_sequence(self.layers[0](packed)[0])[0]
        time, texts, _ = inputs.shape
        steps = torch.arange(time)[:, None]
        rows = (
            torch.where(steps < lengths, lengths - 1 - steps, steps) * texts + torch.arange(texts)
        ).flatten()

        def mirrored(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, rows).view(time, texts, -1)

        return torch.cat([self.layers[0](inputs)[0], mirrored(self.layers[1](mirrored(inputs))[0])], 2)


class Batch:
    def __init__(self, texts: Sequence[Tensor]) -> None:
        self.ids = pad_sequence(list(texts))
        self.lengths = torch.tensor([len(text) for text in texts])
        self.mask = torch.arange(len(self.ids))[:, None] < self.lengths

    def softmax(self, scores: Tensor) -> Tensor:
        return scores.squeeze(2).masked_fill(~self.mask, -1e9).softmax(0)


def attention(width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, 50), nn.Tanh(), nn.Linear(50, 1, bias=False))


def hinged_distance(a: Tensor, b: Tensor) -> Tensor:
    return ((1 - functional.cosine_similarity(a, b, 0)).mean() - 0.1).clamp_min(0)


class Trainer(nn.Module):
    """The default preset's update. Labels and marks are random, which changes none of the work."""

    def __init__(self, table: Tensor, tasks: list[list[Tensor]], unlabelled: list[Tensor], way: str) -> None:
        super().__init__()
        self.table, self.tasks, self.unlabelled = table, tasks, [text[:TARGET_PIECES] for text in unlabelled]
        self.encoder, self.generator = BiLstm(table.shape[1], 100, way), BiLstm(102, 25, way)
        self.invariant_map, self.generated = nn.Linear(200, 100), attention(50)
        self.language_model = nn.ModuleList(nn.Linear(100, BINS) for _ in range(2))
        self.attentions = nn.ModuleList(attention(200) for _ in tasks)
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Linear(200, 50), nn.ReLU(), nn.Dropout(0.1), nn.Linear(50, 2)) for _ in tasks
        )
        self.optimizer = torch.optim.Adam(self.parameters(), fused=True)
        self.critic = nn.Sequential(nn.Linear(200, 100), nn.ReLU(), nn.Linear(100, 1))
        self.critic_optimizer = torch.optim.Adam(self.critic.parameters(), fused=True)

    def encode(self, texts: list[Tensor], dropout: float) -> tuple[Batch, Tensor, Tensor]:
        """A random batch, its states, and what the critic reads of them."""
        batch = Batch(random.sample(texts, BATCH))
        inputs = functional.dropout(functional.embedding(batch.ids, self.table), dropout)
        states = self.encoder(inputs, batch.lengths)
        ends = torch.stack([states[batch.lengths - 1, torch.arange(BATCH)], states[0]], 1)
        return batch, states, self.invariant_map(ends).flatten(1)

    def language_loss(self, batch: Batch, states: Tensor) -> Tensor:
        pairs, bins = batch.mask[1:], batch.ids % BINS
        ahead = functional.cross_entropy(self.language_model[0](states[:-1, :, :100][pairs]), bins[1:][pairs])
        return ahead + functional.cross_entropy(
            self.language_model[1](states[1:, :, 100:][pairs]), bins[:-1][pairs]
        )

    def train_critic(self) -> None:
        with torch.no_grad():
            source, target = (
                self.encode(texts, 0)[2] for texts in (random.choice(self.tasks), self.unlabelled)
            )
        between = source.lerp(target, torch.rand(BATCH, 1)).requires_grad_()
        (slope,) = torch.autograd.grad(self.critic(between).sum(), between, create_graph=True)
        loss = (
            10 * (slope.norm(dim=1) - 1).square().mean()
            - self.critic(source).mean()
            + self.critic(target).mean()
        )
        self.critic_optimizer.zero_grad()
        loss.backward()
        self.critic_optimizer.step()

    def update(self) -> None:
        for _ in range(CRITIC_STEPS):
            self.train_critic()
        batch, states, summaries = self.encode(self.unlabelled, 0.1)
        total = len(self.tasks) * (
            0.1 * self.language_loss(batch, states) - 0.01 * self.critic(summaries).mean()
        )
        for texts, scorer, head in zip(self.tasks, self.attentions, self.heads):
            batch, states, summaries = self.encode(texts, 0.1)
            own = batch.softmax(scorer(states))
            total += functional.cross_entropy(
                head((own[..., None] * states).sum(0)), torch.randint(2, [BATCH])
            )
            features = torch.rand(*batch.ids.shape, 2) * batch.mask[..., None]
            inputs = torch.cat([self.invariant_map(states), features], 2)
            generated = batch.softmax(self.generated(self.generator(inputs, batch.lengths)))
            total += 0.01 * (hinged_distance(own, generated) + hinged_distance(generated, features[..., 0]))
            total += 0.1 * self.language_loss(batch, states) + 0.01 * self.critic(summaries).mean()
        self.optimizer.zero_grad()
        total.backward()
        self.optimizer.step()
