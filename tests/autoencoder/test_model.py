import numpy as np
import pytest
import torch

from repae.autoencoder.measures import blind_error, measure
from repae.autoencoder.model import Autoencoder, load_models, save_models
from repae.autoencoder.networks import Layered
from repae.autoencoder.sites import Sites, frequencies
from repae.errors import UserError
from repae.storage import Format


def two_bit_model():
    """Unit 0 is relu(2 x0 − x1) and unit 1 is relu(x1 − ½); each drives its own bit's logit."""
    encoder = torch.tensor([[2.0, 0], [-1, 1], [0, -0.5]])
    decoder = torch.tensor([[1.0, 0], [0, 1], [-1, -1]])
    network = Layered([encoder, decoder])
    return Autoencoder("binary", torch.tensor([0.25, 0.75]), network, 0.1, 7, about={"a": [1]})


def test_encodes_by_hand_with_a_missing_bit_at_its_mean():
    values = np.array([[1, 0], [1, 1], [255, 0], [0, 255]], np.uint8)
    assert two_bit_model().encode(values).tolist() == [[2, 0], [1, 0.5], [0.5, 0], [0, 0.25]]


def test_measures_by_hand_leave_missing_bits_out():
    model, values = two_bit_model(), torch.tensor([[1, 0], [255, 1]], dtype=torch.uint8)
    fit = measure(model.network, model.sites, [values], "cross_entropy")
    loss = (2 * np.log1p(np.exp(-1)) + np.log1p(np.exp(0.5))) / 2
    assert fit == pytest.approx((loss, 0.5, 1, loss + 2 * np.log(2)))
    assert blind_error(model.sites, [values]) == 1


def test_wrong_residues_are_counted_by_column():
    values = np.array([[3, 20], [3, 5], [4, 5]], np.uint8)
    sites = Sites("protein", torch.from_numpy(frequencies(values, "protein")))
    assert sites.wrong(sites.mean_logits(), torch.tensor(values)).tolist() == [1, 0, 1]


def test_a_stored_model_opens_whole(tmp_path):
    model, path = two_bit_model(), tmp_path / "model.safetensors"
    save_models(path, [model, model])
    opened = load_models(path)[1]
    assert (opened.kind, opened.gamma, opened.seed, opened.about) == ("binary", 0.1, 7, {"a": [1]})
    assert opened.mean.equal(model.mean)
    assert all(map(torch.equal, opened.network.layers, model.network.layers))


def test_other_files_are_refused_in_one_line(tmp_path):
    path = tmp_path / "model.safetensors"
    with pytest.raises(UserError, match="no such file"):
        load_models(path)
    Format("split", 1).save(path, {}, {})
    with pytest.raises(UserError, match="not a repae autoencoder file"):
        load_models(path)
    Format("autoencoder", 99).save(path, {}, {})
    with pytest.raises(UserError, match="format 99 is newer"):
        load_models(path)
    save_models(path, [two_bit_model()])
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(UserError, match="damaged"):
        load_models(path)
