from kdviewer.io.dataset.folder import folder_steps
from kdviewer.progress import finish


def read_folder(path):
    return finish(folder_steps(path))
