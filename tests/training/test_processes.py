import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from holoqa import Reader
from holoqa.nn.networks import as_tensors
from holoqa.training.checkpoint import Checkpoint
from holoqa.training.data import prepare
from holoqa.training.presets import PRESETS
from holoqa.training.sampler import BatchSampler
from holoqa.training.trainer import prefetch

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and namespaces")
RANK = Path(__file__).with_name("rank.py")


def launch(n_processes, *arguments):
    command = [sys.executable]
    if n_processes > 1:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command += ["-m", "torch.distributed.run", f"--nproc-per-node={n_processes}"]
        command += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    command += map(str, arguments)
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=240)


@pytest.mark.parametrize("batch_size", [15, 1], ids=["uneven shares", "an idle process"])
def test_two_processes_make_the_update_of_one(toy_file, tmp_path, batch_size):
    for n_processes in (1, 2):
        result = launch(n_processes, RANK, toy_file, tmp_path / str(n_processes), batch_size, 1)
        assert result.returncode == 0, result.stderr
    one, two = (Checkpoint.load(tmp_path / name) for name in "12")
    assert one.step == two.step == 1
    assert two.history[-1]["loss"] == pytest.approx(one.history[-1]["loss"], rel=1e-5)
    # The optimisers' running means hold the gradient at its own scale, which the weights do not.
    assert max(tensor.abs().max() for tensor in one.optimiser.values() if tensor.ndim) > 0.01
    torch.testing.assert_close(two.optimiser, one.optimiser, atol=1e-6, rtol=1e-3)
    # Adam makes a full step of a gradient that is only rounding error, as a softmax's bias has.
    gaps = torch.cat([(two.weights[name] - one.weights[name]).flatten() for name in one.weights])
    assert (gaps.abs() > 0.01 * one.settings["rate"]).float().mean() < 0.002


def test_processes_stop_together_and_resume_exactly(toy_file, tmp_path):
    unbroken, broken = tmp_path / "unbroken", tmp_path / "broken"
    launch(2, RANK, toy_file, unbroken, 8, 6)
    assert launch(2, RANK, toy_file, broken, 8, 6, 2).stderr.count("Saved at step 3.") == 1
    assert launch(2, RANK, toy_file, broken, 8, 6).returncode == 0
    weights = (Checkpoint.load(folder).weights for folder in (broken, unbroken))
    torch.testing.assert_close(*weights, atol=0, rtol=0)
    assert not (tmp_path / "unused").exists()


# Two private network namespaces joined by a cable, with a container's shared memory. As on Debian,
# the first one finds its own name at loopback.
TWO_HOSTS = """set -e
mount -t tmpfs -o size=64m tmpfs /dev/shm
unshare --net --mount sleep 300 & other=$!
trap 'kill $other' EXIT
while [ "$(cat /proc/$other/comm)" != sleep ]; do sleep 0.1; done
there="nsenter --target $other --net --mount --wd=$PWD"
echo "127.0.1.1 first $(hostname)" > hosts0
printf '10.9.0.1 first\\n127.0.1.1 %s\\n' "$(hostname)" > hosts1
ip link add name cable0 type veth peer name cable1 netns $other
for n in 0 1; do
  $place sh -ec "mount --bind $PWD/hosts$n /etc/hosts; ip link set lo up
    ip address add 10.9.0.$((n + 1))/24 dev cable$n; ip link set cable$n up"
  place=$there
done
run="timeout 200 $0 -m torch.distributed.run --nnodes 2 --master-addr first"
$there $run --node-rank 1 "$@" & second=$!
$run --node-rank 0 "$@"
wait $second
"""


def test_the_command_trains_on_two_hosts_whose_names_are_loopback(toy_file, tmp_path):
    private = ["unshare", "--map-root-user", "--net", "--mount"]
    if subprocess.run(shlex.join([*private, "ip", "link"]), shell=True).returncode:
        pytest.skip("cannot make network namespaces")
    options = "--out", "model", "--epochs", "1", "--slots", "", "--device", "cpu"
    command = [*private, "sh", "-c", TWO_HOSTS, sys.executable, "-m", "holoqa", "train", toy_file]
    result = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert (result.stdout.count("validation F1"), result.stderr.count("2 processes")) == (1, 1)
    assert Reader.load(tmp_path / "model").ask("Which code?", "The code is 12.", min_score=0)


def test_a_run_of_format_1_resumes_under_torchrun(toy_file, tmp_path):
    state = Checkpoint.load(Path(__file__).parents[1] / "released/format-1/run")
    state.save(tmp_path)
    result = launch(2, "-m", "holoqa", "train", toy_file, "--out", tmp_path, "--resume")
    assert "validation F1 100.00" in result.stdout, result.stderr


def test_batches_made_ahead_are_the_same_batches(reader, toy_examples):
    model = reader.model
    data = prepare(toy_examples, model.annotator, model.vectors)
    sampler, steps = BatchSampler(data, model.vectors, PRESETS["default"]), range(2, 9)
    for step, ahead in zip(steps, prefetch(sampler, steps, n_ahead=2), strict=True):
        ahead, expected = as_tensors(ahead), as_tensors(sampler.batch(step))
        torch.testing.assert_close(vars(ahead.inputs.passage), vars(expected.inputs.passage))
        assert torch.equal(ahead.spans, expected.spans)
