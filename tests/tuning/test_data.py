import shlex

import numpy as np
import pytest
from tiny_sets import write_stripes, write_table

from kdviewer.features.params import MethodParams
from kdviewer.io.dataset.dataset import OtherImagesError
from kdviewer.lab.evaluation import evaluation_steps
from kdviewer.pages.lab.mistakes import confusion_of
from kdviewer.params.tuning import Holdout
from kdviewer.progress import finish
from kdviewer.tuning import jobs
from kdviewer.tuning.commands import experiment_command
from kdviewer.tuning.data import Data


def test_a_given_validation_part_is_scored_and_never_trained_on(tmp_path):
    for seed, part in enumerate(["train", "val", "test"]):
        write_stripes(tmp_path / part, per_class=4, seed=seed)

    data = finish(Data.steps(tmp_path, Holdout()))

    [split] = data.validation
    sides = split.train, split.test, data.reserved.train, data.reserved.test
    parts = [{data.folder.paths[index].parts[-3] for index in side} for side in sides]
    assert parts == [{"train"}, {"val"}, {"train"}, {"test"}]
    assert len(finish(Data.steps(tmp_path, Holdout(subset=2))).validation[0].test) == 6


def test_a_changed_table_is_another_data_set(folder, tmp_path):
    table = write_table(folder, tmp_path / "my labels.csv")
    data = finish(Data.steps(folder, Holdout(), table))
    command = shlex.split(experiment_command(data, "kernels", MethodParams()))
    assert command[3:5] == ["--labels", table.as_posix()]

    table.write_text(table.read_text().replace(",FLAT", ",STEEP", 1))

    with pytest.raises(OtherImagesError, match="labels"):
        data.check_unchanged()
    assert finish(Data.steps(folder, Holdout(), table)).identity != data.identity


def test_trials_number_classes_in_plain_order_and_show_them_in_natural_order(tmp_path, base):
    data = finish(Data.steps(write_stripes(tmp_path / "set", ("8", "9", "10")), Holdout()))

    *_, score = jobs.score(base, data.validation, data.folder)

    plain = finish(evaluation_steps(data.folder, base.method, base.params, data.validation))
    given = np.concatenate([result.predicted for result in plain.results])
    assert [("10", "8", "9")[k] for k in score.predicted] == [("8", "9", "10")[k] for k in given]
    assert np.array_equal(confusion_of(data.folder, score), plain.confusion)
