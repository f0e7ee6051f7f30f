"""The lab's equation, its numbers, and the script that reproduces them."""

from kdviewer.pages.page import Explanation, Number, Term
from kdviewer.pages.shared import scripts
from kdviewer.tuning.data import Data
from kdviewer.tuning.trials import Trial


def numbers(trial: Trial | None) -> tuple[Number, ...]:
    if not (trial and (score := trial.validation)):
        return ()
    return (
        Number("balanced_accuracy", "Validation accuracy", score.balanced_accuracy, "{:.1%}"),
        Number("std", "Spread", score.std, "{:.1%}"),
    )


def explain(data: Data | None, trial: Trial | None) -> Explanation:
    classes = len(data.folder.classes) if data else "C"
    splits = len(data.validation) if data else "S"
    score = trial and trial.validation
    value = [Term("="), Term(rf"{100 * score.balanced_accuracy:.1f}\%", link="A")] if score else []
    return Explanation(
        "Balanced accuracy: the mean over classes, and then over validation splits",
        (
            Term("A =", "A", f"accuracy of {trial.setting.method}" if trial else "accuracy", "A"),
            Term(rf"\frac{{1}}{{{splits}}} \sum_{{s=1}}^{{{splits}}}", "s", "a split", "splits"),
            Term(
                rf"\frac{{1}}{{{classes}}} \sum_{{c=1}}^{{{classes}}}", "c", "a class", "confusion"
            ),
            Term("r_{sc}", "r", "those labelled rightly", "confusion"),
            Term(r"\,/\, n_{sc}", "n", "its images", "confusion"),
            *value,
        ),
        "Every class counts equally, however few its images. The best of many validation scores "
        "flatters; the reserved test images played no part in the choice.",
        "Sweep γ, and see how many values tie with the highest.",
    )


def script(data: Data, trial: Trial) -> str:
    setting = trial.setting
    options: dict[str, object] = {"params": setting.changes} if setting.changes else {}
    if data.folder.named_table:
        options["labels"] = str(data.folder.named_table)
    return scripts.script(
        """
        [trial] = {call}
        print("balanced_accuracy", np.mean(trial.validation.accuracies))
        print("std", trial.validation.std)
        """,
        call=scripts.call(
            "kd.sweep", str(data.folder.root), setting.method, **options, **data.holdout.changes()
        ),
    )
