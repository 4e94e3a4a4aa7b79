"""The choice of device, and the memory that a job may use."""

import pytest
import torch

from repae.errors import UserError
from repae.hardware import choose_device, host_memory


@pytest.fixture(autouse=True)
def outside_slurm(monkeypatch):
    for name in ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "SLURM_MEM_PER_NODE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(params=["finds no usable GPU", "no kernel image"])
def gpu_fault(request, monkeypatch):
    """Torch sees no GPU, or sees one that it was not built for."""

    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nmore lines")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: request.param == "no kernel image")
    monkeypatch.setattr(torch, "ones", fail)
    return request.param


def test_without_a_gpu_auto_takes_the_cpu_and_cuda_is_refused(gpu_fault):
    assert choose_device("auto").type == "cpu"
    with pytest.raises(UserError, match=f"device is cuda.*{gpu_fault}.*device: cpu"):
        choose_device("cuda")


@pytest.mark.parametrize("variable", ["SLURM_JOB_GPUS", "SLURM_STEP_GPUS"])
def test_a_granted_gpu_must_be_usable_unless_the_device_is_cpu(gpu_fault, monkeypatch, variable):
    monkeypatch.setenv(variable, "0")  # the GPU's number, not a count
    with pytest.raises(UserError, match=f"Slurm gave this job a GPU.*{gpu_fault}"):
        choose_device("auto")
    assert choose_device("cpu").type == "cpu"


def test_memory_is_the_least_of_the_grant_and_the_control_groups(tmp_path, monkeypatch):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    monkeypatch.setenv("SLURM_MEM_PER_NODE", "0")
    assert host_memory(tmp_path) > 2**29
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "100")
    assert host_memory(tmp_path) == 100 * 2**20
    write("proc/self/cgroup", "0::/job/step\n4:memory:/job\n")
    write("sys/fs/cgroup/job/step/memory.max", "max\n")
    write("sys/fs/cgroup/job/memory.max", "5000\n")
    assert host_memory(tmp_path) == 5000
    write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4000\n")
    assert host_memory(tmp_path) == 4000
