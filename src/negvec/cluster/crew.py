"""A run's Ray actors. One that dies is replaced, and told all that the old one was."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from negvec.cluster.session import ray
from negvec.cluster.worker import Worker
from negvec.errors import NegvecError
from negvec.messages import say

Result = TypeVar("Result")

_ATTEMPTS = 4  # at one piece of work
_PATIENCE = 600  # seconds to wait for a machine with room for a worker
_LOSSES = ray.exceptions.RayActorError, ray.exceptions.ObjectLostError


class Crew:
    def __init__(self, size: int, cores: int) -> None:
        self._hire = ray.remote(Worker).options(num_cpus=cores, scheduling_strategy="SPREAD").remote
        self.workers: list[Any] = [self._hire() for _ in range(size)]
        self._lessons: list[tuple[str, Sequence[Sequence[Any]]]] = []
        self._learned = [0] * size  # of the lessons

    def teach(self, method: str, arguments: Sequence[Sequence[Any]]) -> list[Any]:
        """Call a method that leaves state behind, with each worker's own arguments."""

        def lesson() -> list[Any]:
            calls = zip(self.workers, arguments, strict=True)
            return list(ray.get([getattr(worker, method).remote(*own) for worker, own in calls]))

        results = self.persist(lesson)
        self._lessons.append((method, arguments))
        self._learned = [len(self._lessons)] * len(self.workers)
        return results

    def persist(self, work: Callable[[], Result]) -> Result:
        """Do some work with the workers, and do it again whenever one of them is lost."""
        for attempt in range(_ATTEMPTS):
            try:
                if attempt:
                    self.muster()
                return work()
            except ray.exceptions.RayError as error:
                cause: BaseException = error
                while isinstance(cause, ray.exceptions.RayTaskError):
                    cause = cause.cause
                if not isinstance(cause, (*_LOSSES, ray.exceptions.OutOfMemoryError)):
                    raise cause from None if isinstance(cause, NegvecError) else error
                reason = str(cause).strip().splitlines()[-1]
        raise NegvecError(
            f"Workers were lost {_ATTEMPTS} times in a row: {reason:.400} Check that every machine "
            "has this version of negvec, and memory enough."
        )

    def muster(self) -> None:
        """Wait until every worker is there, and knows what it should."""
        for number, worker in enumerate(self.workers):
            if not self._answers(worker):
                say(f"Worker {number + 1} was lost. Another redoes its work from the last merge.")
                self.workers[number], self._learned[number] = self._hire(), 0
                self._answers(self.workers[number])
        while behind := [n for n, done in enumerate(self._learned) if done < len(self._lessons)]:
            calls = []
            for number in behind:
                method, arguments = self._lessons[self._learned[number]]
                calls.append(getattr(self.workers[number], method).remote(*arguments[number]))
            ray.get(calls)
            for number in behind:
                self._learned[number] += 1

    def _answers(self, worker: Any) -> bool:
        try:
            ray.get(worker.__ray_ready__.remote(), timeout=_PATIENCE)
        except ray.exceptions.RayActorError:
            return False
        except ray.exceptions.GetTimeoutError:
            raise NegvecError(
                f"No machine had room for a worker within {_PATIENCE // 60} minutes. Lower workers "
                "or threads, or free some of the cluster."
            ) from None
        return True

    def dismiss(self) -> None:
        for worker in self.workers:
            ray.kill(worker)
