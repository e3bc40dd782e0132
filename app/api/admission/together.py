"""Answering concurrent questions in one go, which costs far less than one by one."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

from models.errors import SameskuError

Question = TypeVar("Question")
Answer = TypeVar("Answer")


class _Asked(NamedTuple, Generic[Question, Answer]):
    question: Question
    answer: asyncio.Future[Answer]


class Together(Generic[Question, Answer]):
    """Nothing waits for company: a group is whatever arrived while the last one was answered.

    `answer_all` runs in a thread, and is given questions of one key.
    """

    def __init__(self, answer_all: Callable[[Sequence[Question]], Sequence[Answer]]) -> None:
        self._answer_all = answer_all
        self._waiting: dict[Hashable, list[_Asked[Question, Answer]]] = {}
        self._tasks: dict[Hashable, asyncio.Task[None]] = {}

    async def ask(self, key: Hashable, question: Question) -> Answer:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(key, []).append(_Asked(question, answer))
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(self._serve(key))
        return await answer

    async def _serve(self, key: Hashable) -> None:
        try:
            while group := self._waiting.pop(key, None):
                await self._answer(group)
        finally:
            del self._tasks[key]

    async def _answer(self, group: Sequence[_Asked[Question, Answer]]) -> None:
        questions, loop = [asked.question for asked in group], asyncio.get_running_loop()
        try:
            answers = await loop.run_in_executor(None, self._answer_all, questions)
        except Exception as error:
            await self._fail(group, error)
        else:
            for asked, answer in zip(group, answers, strict=True):
                if not asked.answer.cancelled():
                    asked.answer.set_result(answer)

    async def _fail(self, group: Sequence[_Asked[Question, Answer]], error: Exception) -> None:
        """An expected error comes from the key. Any other may be one question's doing."""
        for asked in group:
            if len(group) > 1 and not isinstance(error, SameskuError):
                await self._answer([asked])
            elif not asked.answer.cancelled():
                asked.answer.set_exception(error)
