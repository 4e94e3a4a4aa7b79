"""Plain SGD with a bound on the length of each step, for any device that torch runs on."""

import torch
from torch import Tensor

from repae.autoencoder.weights import Weights


class BoundedSgd(Weights):
    def update(
        self, inputs: list[Tensor], slopes: list[Tensor], rate: Tensor, decay: Tensor | None
    ) -> None:
        assert decay is None, "the length of a step leaves out weight decay"
        pairs = [(a.float(), d.float()) for a, d in zip(inputs, slopes, strict=True)]
        # ‖aᵀd‖² = Σ (aaᵀ ∘ ddᵀ), which needs B × B products only.
        grams = torch.stack([(a @ a.mT) * (d @ d.mT) for a, d in pairs])
        length = grams.sum((0, 2, 3)).clamp_(min=0).sqrt_()
        scale = -torch.minimum(rate, self.recipe.step_bound / length)[:, None, None]
        for master, (a, d) in zip(self.master, pairs, strict=True):
            master.baddbmm_(a.mT, d * scale)
        self.refresh()
