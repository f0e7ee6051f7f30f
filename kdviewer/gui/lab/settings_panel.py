"""The lab's side bar: which images, how they are split, and the methods' parameters."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from PyQt6.QtWidgets import QComboBox, QLineEdit, QWidget

from kdviewer.errors import InputError
from kdviewer.features.methods import paths_used
from kdviewer.gui.files import dialogs
from kdviewer.gui.host.page_view import Context
from kdviewer.gui.lab.range_row import text_box
from kdviewer.gui.lab.session import BUNDLED, Session
from kdviewer.gui.widgets.basics import STRETCH, Button, column, frame, label, row, tip
from kdviewer.gui.widgets.form import Form
from kdviewer.pages.page import Controls
from kdviewer.params.declare import AUTO, declaration
from kdviewer.params.tuning import Holdout

_LEADING = (
    "gradient.gamma",
    "shape.gamma",
    "color.gamma",
    "hmp.n_nonzero",
    "hmp.layers",
    "svm.c",
    "kpca.n_components",
    "words.count",
    "image.max_size",
)
_MOST_MAIN = 5


def leading_paths(paths: Sequence[str]) -> list[str]:
    """Those of `paths` that are most worth tuning, first things first."""
    return [path for path in _LEADING if path in paths]


@cache
def controls_for(methods: tuple[str, ...]) -> Controls:
    paths = paths_used("+".join(methods)) if methods else []
    main = tuple(leading_paths(paths)[:_MOST_MAIN])
    return Controls(main, tuple(path for path in paths if path not in main))


class SettingsPanel(QWidget):
    def __init__(self, session: Session, context: Context) -> None:
        super().__init__()
        self._session, self._store, self._documents = session, context.store, context.documents
        self.sets = QComboBox()
        self.sets.setAccessibleName("Images")
        self.sets.addItems(name.capitalize() for name in BUNDLED.values())
        self.sets.setMinimumWidth(60)
        self.sets.activated.connect(self._choose_set)
        self.browse = Button(
            "Folder…", "folder-open-outline", self._browse, "Open a folder of labelled images"
        )
        self.quick = Button("Quick subset", role="chip-button")
        self.quick.setCheckable(True)
        self.quick.clicked.connect(self._use_holdout)
        self.boxes: dict[str, QLineEdit] = {}
        self.rows = {}
        for name in "subset", "splits", "seed":
            declared = declaration(Holdout, name)
            self.boxes[name] = box = text_box(declared.label, str(Holdout().or_usual(name)), 62)
            box.editingFinished.connect(self._use_holdout)
            title = (
                [self.quick, label("per class")] if name == "subset" else [label(declared.label)]
            )
            self.rows[name] = frame(row(*title, STRETCH, box, margins=(6, 2)), "control")
            self.rows[name].setToolTip(tip(f"{declared.help} (--{name})"))
        self.form = Form(self._store)
        self._parameters = label("PARAMETERS", "section")
        self.setLayout(
            column(
                row(label("IMAGES", "section"), margins=(6, 2)),
                row((self.sets, 1), self.browse, spacing=4, margins=(6, 2)),
                *self.rows.values(),
                row(self._parameters, margins=(6, 2)),
                self.form,
                spacing=2,
            )
        )
        self._parameters.setContentsMargins(0, 10, 0, 0)

    def refresh(self, controls: Controls) -> None:
        root = self._session.root
        self.sets.setPlaceholderText(root.name)
        self.sets.setCurrentIndex(list(BUNDLED).index(root) if root in BUNDLED else -1)
        self.sets.setToolTip(tip(str(root)))
        self.boxes["subset"].setEnabled(self.quick.isChecked())
        self._parameters.setVisible(bool(controls.main))
        self.form.show_controls(controls)

    def _choose_set(self, index: int) -> None:
        self._store.push(replace(self._store.state, folder=list(BUNDLED)[index]), "Open folder")

    def _browse(self) -> None:
        if path := dialogs.folder_to_open(self, "Open a folder of labelled images"):
            self._documents.open(path)

    def _use_holdout(self) -> None:
        texts = {name: box.text() for name, box in self.boxes.items()}
        try:
            holdout = Holdout.parse(texts if self.quick.isChecked() else {**texts, "subset": AUTO})
        except InputError as error:
            self._session.failed.emit(str(error))
            for name, box in self.boxes.items():
                box.setText(str(self._session.holdout.or_usual(name)))
            self.quick.setChecked(self._session.holdout.subset != AUTO)
            return
        if holdout != self._session.holdout:
            self._session.use(self._session.root, holdout)
