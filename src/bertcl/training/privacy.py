"""Private domains, which start from the shared ones and leave no trace in any other.

Training never meets another's private domain: it is given the model without them, and they are put back afterwards.
A private domain trains as a shared one does. It then keeps what it reads under names of its own, as a pin would, and
every other change that its training made is dropped.
"""

from dataclasses import replace

from bertcl.core.errors import BertclError
from bertcl.core.results import Learned
from bertcl.store import Snapshot
from bertcl.store.memory import Memory
from bertcl.tasks.engine import TorchEngine as Engine
from bertcl.training.domain import Request, learn_domain

# Private tasks are numbered apart, so that the shared ones have the numbers that they would have had without them.
_FIRST_PRIVATE = 1_000_000


def learn_apart(engine: Engine, request: Request, revision: int, private: bool) -> tuple[Snapshot, Learned]:
    """As `learn_domain`. An update leaves a domain private or shared, as it was."""
    whole, name = engine.snapshot, request.name
    old = whole.domains.get(name)
    if private and old and not old.private:
        raise BertclError(
            f"The domain {name!r} is shared, and others may have learned from it, so it cannot become private. "
            "Leave out --private, or learn the rows under a new name."
        )
    if private and whole.start and name == whole.start.name:
        raise BertclError(f"{name!r} names the ready model's answers. Give the private domain another name.")
    if private or (old and old.private):
        view = Engine(_opened(whole, name), engine.backbone)
        trained, learned = learn_domain(view, replace(request, compare=False), revision)
        return _sealed(whole, trained, name), learned
    hidden = {number: task for number, task in whole.memory.tasks.items() if task.private}
    if not hidden:
        return learn_domain(engine, request, revision)
    trained, learned = learn_domain(Engine(_shared(whole), engine.backbone), request, revision)
    tasks, parts = {**trained.memory.tasks, **hidden}, {**whole.memory.parts, **trained.memory.parts}
    memory = Memory(tasks, parts, trained.memory.next_id).without([])
    return replace(trained, domains={**whole.domains, **trained.domains}, memory=memory), learned


def _shared(whole: Snapshot) -> Snapshot:
    return whole.without(name for name, domain in whole.domains.items() if domain.private)


def _opened(whole: Snapshot, name: str) -> Snapshot:
    """The shared domains, and this one as if it were among them, with its own versions of what it reads."""
    view = _shared(whole)
    memory = replace(view.memory, next_id=max(_FIRST_PRIVATE, max(whole.memory.tasks, default=0) + 1))
    if not (domain := whole.domains.get(name)):
        return replace(view, memory=memory)
    for task in map(whole.memory.tasks.__getitem__, domain.tasks.values()):
        opened = replace(task, private=False)
        memory = memory.with_copy(whole.memory, task, opened.live()).with_copy(whole.memory, task, opened)
    return replace(view, domains={**view.domains, name: replace(domain, private=False)}, memory=memory)


def _sealed(whole: Snapshot, trained: Snapshot, name: str) -> Snapshot:
    domain, memory = replace(trained.domains[name], private=True), whole.memory
    for task in map(trained.memory.tasks.__getitem__, domain.tasks.values()):
        memory = memory.with_copy(trained.memory, task, replace(task, private=True))
    return replace(whole, domains={**whole.domains, name: domain}, memory=memory.without(domain.former))
