"""The top of the Classify page's side bar: which model labels which images."""

from PyQt6.QtWidgets import QWidget

from kdviewer.features.methods import METHODS
from kdviewer.gui.files import dialogs
from kdviewer.gui.host.page_view import Context
from kdviewer.gui.widgets.basics import Button, column, combo_box, label, row


class ModelPanel(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._store, self._documents = context.store, context.documents
        choices = [*METHODS, "Open a model file…"]
        self.model = combo_box("Model", choices, self._choose)
        self.model.setMinimumWidth(60)
        self._origin = label(role="hint", wrap=True)
        self.folder = Button(
            "Label a folder…", "folder-open-outline", self._browse, "Or drop one on the page"
        )
        self.close_folder = Button("", "close", self._close_folder, "Close the folder")
        self.setLayout(
            column(
                row(label("Model"), (self.model, 1)),
                self._origin,
                row((self.folder, 1), self.close_folder, spacing=4),
                spacing=4,
                margins=(6, 0),
            )
        )

    def refresh(self) -> None:
        inputs = self._store.state.page_inputs
        name = inputs.model.name if inputs.model else inputs.settings.classify.method
        self.model.setPlaceholderText(name)
        self.model.setCurrentIndex(-1 if inputs.model else self.model.findText(name))
        self._origin.setText(
            "This model is fixed. Choose a method above to train one that follows the sliders."
            if inputs.model
            else f"Trained on {inputs.labelled.folder.name}, and again as you move the sliders."
        )
        self.close_folder.setVisible(inputs.to_label is not None)

    def _choose(self, index: int) -> None:
        self.refresh()
        if index < len(METHODS):
            state = self._store.state.with_model(None)
            self._store.push(state.with_values({"classify.method": [*METHODS][index]}), "Model")
        elif path := dialogs.file_to_open(self, "Open a model", "Models (*.npz)"):
            self._documents.open(path)

    def _browse(self) -> None:
        if folder := dialogs.folder_to_open(self, "Label a folder of images"):
            self._documents.open(folder)

    def _close_folder(self) -> None:
        self._store.push(self._store.state.with_inputs(to_label=None), "Close the folder")
