import pytest

from kdviewer.workspace.lessons.text import FORMULA, filled, to_html


@pytest.mark.parametrize(
    ("text", "html", "n_formulas"),
    [
        ("**bold** and *slanted*", "<strong>bold</strong> and <em>slanted</em>", 0),
        (r"$a_1 * b_2$ and $\gamma$", f"{FORMULA} and {FORMULA}", 2),
        ("$5 or $6, and 2*3*4", "$5 or $6, and 2*3*4", 0),
        (r"`$x$` and \$x\$", "<code>$x$</code> and $x$", 0),
        (r"$\frac{$", r"$\frac{$", 0),
        (r"\times and C:\beta", r"\times and C:\beta", 0),
        ("<b>x</b> &amp;", "&lt;b&gt;x&lt;/b&gt; &amp;amp;", 0),
    ],
)
def test_markdown_and_mathematics_are_read_and_all_else_stays_text(text, html, n_formulas):
    found, formulas = to_html(text)

    assert (found, len(formulas)) == (f"<p>{html}</p>", n_formulas)


@pytest.mark.parametrize(
    "text", ["![a](cat.png)", '<img src="cat.png">', "[a](cat.png)", "![a][b]\n\n[b]: cat.png"]
)
def test_text_cannot_point_at_a_file(text):
    html = to_html(text)[0]

    assert "cat.png" in html
    assert html.replace("<p>", "").replace("</p>", "").count("<") == 0


def test_a_reference_waits_for_its_number_and_an_unknown_one_stays():
    text = "{{ rmse }} at {{gradient.gamma}}, $x^{{2}}$, {{typo}}"
    values = {"rmse": "0.1", "gradient.gamma": "5"}

    assert filled(text, values) == "0.1 at 5, $x^{{2}}$, {{typo}}"
    assert filled(text, {}, is_final=False) == "… at …, $x^{{2}}$, …"
