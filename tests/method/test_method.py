"""The paper's equations, against values worked by hand."""

import math

import pytest
import torch

from bertcl.method.capsules import route, squash
from bertcl.method.masks import anneal, claimed_share, task_mask


def test_squash():
    # |s| = 5, so the length becomes 25/26.
    assert squash(torch.tensor([3.0, 4.0]), torch.tensor(25.0)).tolist() == pytest.approx([15 / 26, 20 / 26])
    assert squash(torch.zeros(2), torch.tensor(0.0)).tolist() == [0, 0]


def test_routing_favours_the_vote_that_agrees():
    # Votes 3 and -1 give s = 1 and v = 1/2, so b = (3/2, -1/2) and c = softmax(b).
    knowledge, coupling = route(torch.tensor([3.0, -1.0]).view(2, 1, 1, 1), torch.zeros(2), iterations=2)
    first = 1 / (1 + math.exp(-2))
    assert coupling.flatten().tolist() == pytest.approx([first, 1 - first])
    assert knowledge.item() == pytest.approx(3 * first - (1 - first))


def test_with_one_task_knowledge_is_its_vote():
    votes = torch.arange(24.0).view(1, 3, 2, 4)
    assert torch.equal(route(votes, torch.zeros(1), iterations=3)[0], votes[0])


def test_no_iterations_is_uniform_coupling():
    assert route(torch.tensor([3.0, -1.0]).view(2, 1, 1, 1), torch.zeros(2), iterations=0)[0].item() == 1


def test_annealing():
    assert [anneal(batch, 3, 400) for batch in (1, 2, 3)] == pytest.approx([0.0025, 200.00125, 400])
    assert anneal(1, 1, 400) == 400
    assert anneal(2, 3, 400, start=20) == 210


@pytest.mark.parametrize("scale", [0.0025, 1, 4])
def test_mask_gradient_is_the_compensated_one(scale):
    embedding = torch.tensor([-2.0, 0.1, 1.5], dtype=torch.float64, requires_grad=True)
    annealed = (scale * embedding).sigmoid()
    compensation = 400 / scale * ((scale * embedding).cosh() + 1) / (embedding.cosh() + 1)
    mask = task_mask(embedding, scale)
    assert torch.equal(mask, annealed)
    ours, plain = (torch.autograd.grad(each.sum(), embedding)[0] for each in (mask, annealed))
    torch.testing.assert_close(400 * ours, plain * compensation)


def test_penalty_counts_free_units_only():
    masks = [torch.tensor([1.0, 0.5, 1.0]), torch.tensor([0.0, 1.0])]
    assert claimed_share(masks, [torch.tensor([True, True, False]), torch.tensor([True, False])]) == 0.5
