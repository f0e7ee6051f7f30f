"""What the window shows at a lesson's stops, once it has all been computed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from PyQt6.QtWidgets import QWidget

from kdviewer.errors import InputError
from kdviewer.figures.elements import Figure
from kdviewer.figures.zoom import Zoom
from kdviewer.gui.lab.page import LabPage
from kdviewer.gui.shell.window import Window
from kdviewer.gui.start.map_grid import MapGrid
from kdviewer.pages.catalog import PAGES, load_page
from kdviewer.pages.page import Term
from kdviewer.params.declare import AUTO
from kdviewer.workspace.lessons.steps import ACCURACY, Lesson, Step, Stop
from kdviewer.workspace.lessons.text import filled, live_values, references_in


@dataclass(frozen=True)
class Scene:
    """While a question is asked, it holds nothing of the answer."""

    stop: Stop
    question: str
    text: str
    figures: Mapping[str, Figure]  # With their pins
    widget: QWidget | None  # What is not a figure: the Start page's map, or the Lab's runs
    zooms: Mapping[str, Zoom]
    lit: str
    equation: Sequence[Term]
    numbers: str
    values: str


def scenes_at(
    window: Window, settle: Callable[[], None], lesson: Lesson, stops: Sequence[Stop]
) -> Iterator[Scene]:
    """The stops between are passed through too, as the accuracy's curve follows what moved last."""
    lesson = replace(lesson, steps=tuple(map(_played, lesson.steps)))
    accuracy, question = window.accuracy, ""
    window.lessons.begin(lesson)
    accuracy.start()
    for stop in lesson.stops[: lesson.stops.index(stops[-1]) + 1]:
        step = lesson.steps[stop.number]
        accuracy.set_open(True)
        window.lessons.move("", lesson, stop)
        # A question's numbers are those of the screen that it is asked on.
        is_quoted = stop.asking and Stop(stop.number) in stops and references_in(step.ask)
        is_wanted = bool(stop in stops or is_quoted)
        words = step.ask if stop.asking else step.text
        named = *lesson.shot_at(stop).show, step.focus, *references_in(words)
        is_scored = is_wanted and not {ACCURACY, "live_accuracy"}.isdisjoint(named)
        accuracy.set_open(is_scored)
        if is_wanted:
            settle()
            if problem := window.banner.message or (is_scored and accuracy.follower.failure):
                raise InputError(f"Step {stop.number + 1} cannot be drawn. {problem}")
            words = filled(words, live_values(window.store.state, window.staging.numbers))
        if stop.asking:
            question, words = words, ""
        if stop in stops:
            yield _scene(window, lesson, stop, question if step.ask else "", words)


def _played(step: Step) -> Step:
    state = step.shot.state
    if not step.play or PAGES[state.page].own_widget:
        return step
    if playback := load_page(state.page).playback:
        state = state.with_values({playback.path: AUTO})
    end = replace(step.shot, state=state)
    return replace(step, shot=end, asked_on=step.asked_on or step.shot, play=False)


def _scene(window: Window, lesson: Lesson, stop: Stop, question: str, text: str) -> Scene:
    view, step, shot = window.pages.view, lesson.steps[stop.number], lesson.shot_at(stop)
    assert view is not None
    grid, pins = view.grid, window.store.state.page_pins
    cards, hidden = dict(grid.cards), _hidden(lesson, stop)
    if window.accuracy.follower.answer and window.accuracy.is_open:
        cards[ACCURACY] = window.accuracy.card
    keys = [shot.enlarged] if grid.enlarged else list(shot.show or grid.cards)
    keys += [ACCURACY] * (ACCURACY in (*shot.show, step.focus))
    figures = {
        key: figure
        for key in keys
        if key in cards and key not in hidden and (figure := cards[key].figure)
    }
    widget: QWidget | None = None
    if not (shot.show or grid.enlarged or hidden):
        if isinstance(grid, MapGrid):
            widget, figures = grid, {}
        elif isinstance(view, LabPage) and view.tab is view.runs and not stop.asking:
            widget = view.runs.table
    pinned, numbers = pins[-1].numbers if pins else {}, []
    for each in () if stop.asking else window.staging.numbers:
        before = pinned.get(each.name, each.text)
        numbers.append(f"{each.label} {each.text}" + f" (pinned {before})" * (before != each.text))
    values = _listed([f"{name} = {value}" for name, value in view.values(True).items()], ",")
    if pins and (differences := pins[-1].differences(view.values())):
        values += f". Pinned → now: {differences}"
    equation = () if stop.asking and step.focus != "explain" else view.explanation().equation
    looks = dict(grid.looking.zooms), step.focus, equation
    return Scene(stop, question, text, figures, widget, *looks, _listed(numbers, "  · "), values)


def _listed(items: Sequence[str], separator: str) -> str:
    """A line may break only between the items."""
    return " ".join(f"{separator}\n".join(items).replace(" ", "\xa0").splitlines())


def _hidden(lesson: Lesson, stop: Stop) -> set[str]:
    """On paper one can look ahead, so a whole page also lacks what its other questions hide."""
    if not stop.asking:
        return set()
    shot = lesson.shot_at(stop)
    others = () if shot.show or shot.enlarged else (each for each in lesson.stops if each.asking)
    alike = (each for each in others if lesson.shot_at(each).state.page == shot.state.page)
    return {key for each in (stop, *alike) for key in lesson.steps[each.number].hide}
