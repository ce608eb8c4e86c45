import io
import json
import re

import pandas as pd
import pytest

from sae_audit.errors import InputError
from sae_audit.records.case_set import frame_cases, read_cases

CLEAN = """\
id,text,focus,label,target,foil,group,verifier
a,"Then, Zoë said",Zoë,1, she, he,g1,0.5
b,"Then, John said",John,0, she, he,g1,0.25
c,Mary left as,Mary,1, she, he,g2,1
d,Paul left as,Paul,0, she, he,g2,-2
"""
FRAME = pd.read_csv(io.StringIO(CLEAN))


@pytest.fixture
def read(tmp_path):
    def reading(table, encoding="utf-8"):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / "cases.csv").write_bytes(text.encode(encoding))
        return read_cases(tmp_path / "cases.csv", 0)

    return reading


VARIANTS = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "empty last columns": CLEAN.replace("\n", ",,\n"),
    "no last line end": CLEAN.rstrip(),
    "semicolons and decimal commas": FRAME.to_csv(sep=";", decimal=",", index=False),
    "tabs": FRAME.to_csv(sep="\t", index=False),
    "headers in capitals": FRAME.rename(columns=str.upper),
    "blank rows": CLEAN.replace("\nc", "\n\n,,,,,,,\nc"),
    "a title": "Pronoun cases,,\n\n" + CLEAN,
    "true and false": FRAME.astype({"label": bool}),
    "yes and no": FRAME.assign(label=["Yes", "no", "YES", "No"]),
    "labels as floats": FRAME.astype({"label": float}),
    "an index column": FRAME.to_csv(),
    "columns in another order": FRAME.iloc[:, ::-1],
    "rows in another order": FRAME.iloc[::-1],
    "columns of the user's own": FRAME.assign(idx=1, comment="checked"),
    "JSON Lines": FRAME.to_json(orient="records", lines=True),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_holds_the_same_cases(read, name):
    clean, saved = read(CLEAN), read(VARIANTS[name])
    assert (saved.sha256, saved.contrast_sha256) == (clean.sha256, clean.contrast_sha256)
    assert saved.cases.ids.tolist() == clean.cases.ids.tolist()
    assert saved.cases.confirm.tolist() == clean.cases.confirm.tolist()
    assert {prompt.target for prompt in saved.cases.inputs} == {" she"}


def test_a_data_frame_holds_the_same_cases_as_its_file(read):
    assert frame_cases(FRAME, 0).sha256 == read(CLEAN).sha256


def changed(row, **cells):
    frame = FRAME.astype(object)
    for column, value in cells.items():
        frame.loc[row, column] = value
    return frame


REFUSALS = {
    "there is no case with label 0": FRAME.assign(label=1),
    "the discover split has no case": FRAME.assign(group="one"),
    "there are no cases": CLEAN.splitlines()[0],
    "no header names a `text`": CLEAN.replace("text", "prompt"),
    "row 2: the column 'targets' looks like 'target'": CLEAN.replace("target", "targets"),
    "row 2: there are two columns named 'label'": CLEAN.replace("verifier", "Label"),
    "row 1: a space follows each ','": CLEAN.replace(",", ", "),
    "row 2: 9 cells under 8 headers": CLEAN.replace('"', ""),
    "row 6: unexpected end of data": CLEAN + 'e,"never closed\n',
    "row 3: the label is 'maybe'": changed(1, label="maybe"),
    "row 4: the focus 'Mar' is not in the text": changed(2, focus="Mar"),
    "row 3: no focus, though other rows have one": FRAME.assign(focus=["Zoë", "", "Mary", ""]),
    "row 3: target and foil change places": FRAME.assign(
        target=[" she", " he"] * 2, foil=[" he", " she"] * 2
    ),
    "row 2: 3 cells under 2 headers": "label,text,\n1,Hello, and more\n",
    "line 1: the role is 'gpt'": '{"messages": [{"role": "gpt", "content": "a"}], "label": 1}',
    "line 1: messages must be JSON": json.dumps({"messages": "[" * 100_000, "label": 1}),
    "row 4: give either `text` or `messages`": changed(2, text=" "),
    "row 4: give both `target` and `foil`": changed(2, foil=""),
    "row 4: no target, though other rows have one": changed(2, target="", foil=""),
    "row 4: target and foil are the same": changed(2, foil=" she"),
    "row 4: the text ends with a space": changed(2, text="Mary left as "),
    "row 4: verifier is 'nan'": changed(2, verifier="nan"),
    "row 4: verifier is '1,200'": changed(2, verifier="1,200").to_csv(sep="\t", index=False),
    "row 4: the kind is 'controls'": changed(2, kind="Controls"),
    "row 4: the split is 'test'": changed(2, split="test"),
    "row 4: messages must be JSON": changed(2, text="", messages="Mary"),
    "row 5: its id is also that of row 2": changed(3, id="a"),
    "row 5: the same text and focus have the other label": changed(
        3, text="Mary left as", focus="Mary"
    ),
    "row 3: its group is in the other split": FRAME.assign(split=["discover", "confirm"] * 2),
    "row 4: the same text is in the other split, at row 2": changed(
        2, text="Then, Zoë said", focus="Zoë"
    ).assign(split=["discover"] * 2 + ["confirm"] * 2),
    "line 2: not a JSON object": '{"text": "a", "label": 1}\n{"text": ',
    "line 1: the text is not whole UTF-8": json.dumps({"text": "a\ud83d", "label": 1}),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_cases_are_refused_by_row_and_cause(read, message):
    with pytest.raises(InputError, match=f"cases.csv.*{re.escape(message)}"):
        read(REFUSALS[message])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_with_its_cure(read, encoding):
    with pytest.raises(InputError, match="save it as UTF-8"):
        read(CLEAN, encoding)


def test_a_role_may_have_any_letter_case(read):
    def chats(role):
        rows = (
            {"messages": [{"role": role, "content": row.text}], "label": row.label}
            for row in FRAME.itertuples()
        )
        return "\n".join(map(json.dumps, rows))

    assert read(chats("Assistant")).sha256 == read(chats("assistant")).sha256


def test_likely_slips_are_noted(read):
    assert read(CLEAN).notes == ()
    ignored, joined = read(FRAME.assign(answer="x", target="she")).notes
    assert "not read: answer" in ignored
    assert "In 4 cases the target or foil has no leading space" in joined


def test_the_default_split_keeps_groups_and_repeated_texts_whole_and_follows_the_seed():
    frame = pd.DataFrame(
        {
            "text": f"text {i // 2}",
            "label": i // 4 % 2,
            "group": (i + 1) // 2 if i % 4 in (1, 2) else None,
        }
        for i in range(200)
    )
    cases = frame_cases(frame, 0).cases
    in_fours = pd.Series(cases.confirm).groupby((cases.ids.astype(int) - 1) // 4)
    assert (in_fours.nunique() == 1).all()
    assert (cases.confirm.sum(), len(set(cases.groups))) == (100, 50)
    assert frame_cases(frame, 1).cases.confirm.tolist() != cases.confirm.tolist()


@pytest.mark.parametrize(("added", "most_moved"), [(1, 1), (10, 5), (100, 10)])
def test_adding_groups_leaves_nearly_every_discover_case_out_of_confirm(added, most_moved):
    def split(count):
        rows = [{"text": f"{i} {c}", "label": c, "group": i} for i in range(count) for c in (0, 1)]
        cases = frame_cases(pd.DataFrame(rows), 0).cases
        return [set(cases.ids[cases.labels & side]) for side in (~cases.confirm, cases.confirm)]

    (discover, _), (_, confirm) = split(100), split(100 + added)
    assert len(discover) == 50
    assert len(discover & confirm) <= most_moved
