import driving
import numpy as np
import tifffile

import kdviewer as kd
from kdviewer.workspace.lessons.file import open_lesson, save_lesson
from kdviewer.workspace.lessons.steps import Lesson, Shot, Step

DATA = np.random.default_rng(0).integers(0, 65535, (5, 4, 40, 40), np.uint16)


def shown(window):
    return np.rint(
        65535 * np.atleast_3d(window.store.state.inputs.working().pixels).transpose(2, 0, 1)
    )


def test_channels_and_planes_are_offered_kept_and_recorded(window, settle, tmp_path):
    for name in "a.tif", "b.tif":
        tifffile.imwrite(tmp_path / name, DATA, imagej=True, metadata={"axes": "ZCYX"})
    panel = window.inputs_panel

    driving.drop(window, tmp_path / "a.tif")
    settle()
    assert "4 channels" in panel.channels.title.text()
    assert "middle plane" in panel.notes.text()
    np.testing.assert_array_equal(shown(window), DATA[2, :3])
    steps = [Step(Shot(window.store.state), "The middle.")]

    driving.click(panel.channels.chips[3])
    slider = panel.working_size.controls["image.plane"].slider
    driving.drag(slider, *driving.along(slider, 0.5, 1))
    driving.drop(window, tmp_path / "b.tif")
    settle()
    np.testing.assert_array_equal(shown(window), DATA[4, [0, 1, 3]])
    assert "channels='1,2,4', plane=5" in window.pages.view.script()

    save_lesson(
        tmp_path / "l.toml", Lesson("Planes", (*steps, Step(Shot(window.store.state), "The top.")))
    )
    for step, expected in zip(
        open_lesson(tmp_path / "l.toml").steps, (DATA[2, 0], DATA[4, 0]), strict=True
    ):
        np.testing.assert_allclose(
            65535 * step.shot.state.inputs.working().pixels[..., 0], expected, atol=1
        )

    driving.drop(window, kd.photo_path("coffee"))
    settle()
    assert window.store.state.settings.image.channels == "all"
    assert not panel.channels.isVisible()
    assert not slider.isVisible()
