"""The context manager of whatever owns a thread or a socket."""

from abc import abstractmethod
from typing import Self


class Closing:
    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
