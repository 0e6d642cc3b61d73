"""Runs the example as a user would."""

from support import ROOT, P, run_python


def test_example(spark_cache):
    path = str(ROOT / "examples" / "spark_ids.py")
    lines = run_python(f"import runpy; runpy.run_path({path!r}, run_name='__main__')").splitlines()
    found = {title: ids.strip() for title, ids in (line.split(":") for line in lines)}
    wrong, right = str([P, P + 1]), str([P])
    assert found == {
        "filter, Spark's own": wrong,
        "filter, exact": right,
        "join, Spark's own": wrong,
        "join, exact": right,
        "can round": "['id = 9.007199254740992E15', 'id = order_id']",
    }
