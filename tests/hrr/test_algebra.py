import numpy as np
import pytest
import torch

from holoqa import HoloQAError
from holoqa.hrr import Codebook, bind, bundle, circulant, random_vectors, unbind, unitary

DIMS = [1, 2, 3, 7, 16, 301]
LIBRARIES = [np.asarray, torch.tensor]


def draw(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def defining_sum(a, b):
    n = len(a)
    return [sum(a[k] * b[(j - k) % n] for k in range(n)) for j in range(n)]


@pytest.mark.parametrize("array", LIBRARIES)
@pytest.mark.parametrize("dim", DIMS)
def test_binding_is_the_defining_sum(array, dim):
    a, b = draw(2, dim)
    bound = bind(array(a), array(b))
    assert type(bound) is type(array(a))
    np.testing.assert_allclose(bound, defining_sum(a, b), atol=1e-10)
    np.testing.assert_allclose(array(b) @ circulant(array(a)), defining_sum(a, b), atol=1e-10)


@pytest.mark.parametrize("array", LIBRARIES)
def test_leading_axes_broadcast(array):
    a, b = draw(3, 1, 5), draw(4, 5, seed=1)
    expected = [[defining_sum(x[0], y) for y in b] for x in a]
    np.testing.assert_allclose(bind(array(a), array(b)), expected, atol=1e-10)


@pytest.mark.parametrize("array", LIBRARIES)
@pytest.mark.parametrize("dim", DIMS)
def test_unbinding_is_correlation_and_exact_unbinding_inverts(array, dim):
    role, trace = draw(2, dim)
    correlation = [sum(role[k] * trace[(j + k) % dim] for k in range(dim)) for j in range(dim)]
    np.testing.assert_allclose(unbind(array(trace), array(role)), correlation, atol=1e-10)
    bound = array(np.array(defining_sum(role, trace)))
    np.testing.assert_allclose(unbind(bound, array(role), exact=True), trace, atol=1e-8)


@pytest.mark.parametrize("array", LIBRARIES)
@pytest.mark.parametrize("vector", [*(draw(dim) for dim in DIMS), np.zeros(6), np.ones(5)])
def test_a_unitary_role_is_a_rotation(array, vector):
    matrix = np.asarray(circulant(unitary(array(vector))))
    np.testing.assert_allclose(matrix @ matrix.T, np.eye(len(vector)), atol=1e-8)


@pytest.mark.parametrize("array", LIBRARIES)
def test_exact_unbinding_gives_zero_for_frequencies_that_the_role_lacks(array):
    role, filler = array(np.ones(4)), array(np.array([1.0, 2, 3, 6]))
    np.testing.assert_allclose(unbind(bind(role, filler), role, exact=True), [3] * 4)


@pytest.mark.parametrize(
    "operation", [bind, unbind, bundle, lambda a, b: unbind(a, unitary(b), exact=True)]
)
def test_gradients_match_finite_differences(operation):
    inputs = [torch.tensor(draw(2, 7, seed=seed), requires_grad=True) for seed in (0, 1)]
    assert torch.autograd.gradcheck(operation, inputs)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64])
def test_the_precision_is_kept(dtype):
    assert bind(torch.ones(5, dtype=dtype), torch.ones(5, dtype=dtype)).dtype == dtype


def test_whole_numbers_bind_without_rounding_down():
    np.testing.assert_allclose(bind(np.array([1, 2, 3]), np.array([4, 5, 6])), [31, 31, 28])


@pytest.mark.parametrize("operation", [bind, unbind, bundle])
def test_unequal_dimensions_are_refused(operation):
    with pytest.raises(HoloQAError, match=r"\[4, 5\]"):
        operation(np.ones(4), np.ones(5))  # their spectra have the same length


@pytest.mark.parametrize("array", LIBRARIES)
def test_clean_up_recovers_every_filler_of_a_bundle(array):
    names = [f"filler{index}" for index in range(50)]
    fillers = Codebook(names, array(Codebook.random(names, 512).vectors))
    roles = array(unitary(random_vectors(3, 512, np.random.default_rng(1))))
    chosen = ["filler7", "filler0", "filler42"]
    trace = bundle(*(bind(role, fillers[name]) for role, name in zip(roles, chosen, strict=True)))
    assert fillers.cleanup(unbind(trace, roles)) == chosen
    assert fillers.cleanup(unbind(trace, roles[0])) == "filler7"
