"""What of a lesson goes on its slides, on its worksheet, or with a student's answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from kdviewer.errors import InputError
from kdviewer.workspace.lessons.steps import Lesson, Stop

HandoutKind = Literal["slides", "worksheet", "answers"]


@dataclass(frozen=True)
class Handout:
    kind: HandoutKind
    predictions: Mapping[str, str] = field(default_factory=dict)  # By question
    theme: Literal["light", "dark"] = "light"

    def stops(self, lesson: Lesson) -> list[Stop]:
        """One for each page."""
        if self.kind == "slides":
            return [stop for stop in lesson.stops if not stop.asking]
        questions = [step.ask for step in lesson.steps]
        if self.kind == "answers":  # Of a question that is asked twice, the first was answered.
            return sorted(Stop(questions.index(question)) for question in self.predictions)
        if not any(questions):
            raise InputError("This lesson asks no question, so it has no worksheet.")
        return [stop for stop in lesson.stops if stop.asking]
