"""Simpler representations that an autoencoder has to beat. None sees a label."""

import warnings
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from repae.autoencoder.sites import Sites, frequencies
from repae.autoencoder.stack import Run
from repae.autoencoder.trainer import train
from repae.data.redundancy import identical_rows
from repae.evaluation.q import Encoder


class Baselines:
    def __init__(self, values, kind, units, seed):
        self.values, self.kind, self.units, self.seed = values, kind, units, seed
        self.sites = Sites(kind, torch.from_numpy(frequencies(values, kind)))

    def fit(self, name):
        return lambda values: self.sites.inputs(torch.tensor(values)).numpy()
