"""Draws from a posterior whose prior is standard normal: sequential Monte Carlo with tempering."""

from collections.abc import Callable

import numpy as np

from webapp.agronomy.ranges import Floats

KEPT_SHARE = 0.55  # effective share of the draws that survives each tempering step
MOST_STEPS = 25
MOVES, LAST_MOVES = 4, 10
TARGET_ACCEPTANCE = 0.3


def sample(log_likelihood: Callable[[Floats], Floats], size: int, draws: int, rng: np.random.Generator) -> Floats:
    """Shape (size, draws). `log_likelihood` takes the same shape and scores every draw at once."""
    z = rng.standard_normal((size, draws))
    score = log_likelihood(z)
    heat, stride = 0.0, 0.7
    for step in range(MOST_STEPS):
        rise = 1 - heat if step == MOST_STEPS - 1 else _bearable_rise(score, 1 - heat)
        done = rise == 1 - heat
        heat += rise
        weights = np.cumsum(np.exp(rise * (score - score.max())))
        chosen = np.searchsorted(weights / weights[-1], (rng.random() + np.arange(draws)) / draws)
        z, score = z[:, chosen], score[chosen]
        for _ in range(LAST_MOVES if done else MOVES):
            # Crank-Nicolson steps about the cloud's own normal, which stay efficient as set-ups add dimensions.
            centre = z.mean(axis=1, keepdims=True)
            root = np.linalg.cholesky(np.cov(z) + 1e-6 * np.eye(size))
            white = np.linalg.inv(root) @ (z - centre)
            strides = np.minimum(stride * rng.uniform(0.4, 1.6, draws), 1)
            moved = np.sqrt(1 - strides**2) * white + strides * rng.standard_normal(z.shape)
            proposal = centre + root @ moved
            proposed = log_likelihood(proposal)
            gain = heat * (proposed - score) + 0.5 * (z**2 - proposal**2 + moved**2 - white**2).sum(axis=0)
            accepted = -rng.standard_exponential(draws) < gain
            z, score = np.where(accepted, proposal, z), np.where(accepted, proposed, score)
            stride = min(stride * float(np.exp(accepted.mean() - TARGET_ACCEPTANCE)), 1.5)
        if done:
            break
    return z


def _bearable_rise(score: Floats, left: float) -> float:
    rises = left * 0.8 ** np.arange(50)
    weights = np.exp(rises[:, None] * (score - score.max()))
    kept = weights.sum(axis=1) ** 2 / (weights**2).sum(axis=1) / len(score)
    return float(rises[np.argmax(kept >= KEPT_SHARE)] if kept[-1] >= KEPT_SHARE else rises[-1])
