"""The watch's hooks on Spark.

This loads within `import pyspark`, which `exactcmp.spark` may be in the middle of. So it imports
that package only inside its checks.
"""

from typing import Any

from exactcmp._watch.hooks import Hooks
from exactcmp._watch.queries import report_to_watch

_ACTIONS = {
    "pyspark.sql.classic.dataframe:DataFrame": (
        "checkpoint collect count first foreach foreachPartition head isEmpty localCheckpoint show "
        "tail take toArrow toLocalIterator toPandas"
    ),
    "pyspark.sql.readwriter:DataFrameWriter": (
        "csv insertInto jdbc json orc parquet save saveAsTable text xml"
    ),
    "pyspark.sql.readwriter:DataFrameWriterV2": (
        "append create createOrReplace overwrite overwritePartitions replace"
    ),
    "pyspark.sql.streaming.readwriter:DataStreamWriter": "start toTable",
}
_MAKE_EXACT = "start the session with xc.spark.make_exact(builder)"
_BY_HAND = "cast both sides to a type that holds them, or compare the numbers with exact_eq"


def install(hooks: Hooks) -> None:
    for owner, names in _ACTIONS.items():
        for name in names.split():
            # Before the action, so that a watch that raises stops a wrong write.
            hooks.wrap(owner, name, _nothing, before=_check_action)
    hooks.wrap("pyspark.sql.session:SparkSession", "sql", _check_command)


def _nothing(*_: object) -> None:
    pass


def _check_action(owner: Any, /, *_: object, **__: object) -> None:
    _report(vars(owner).get("_df", owner))


def _check_command(frame: Any, /, *_: object, **__: object) -> None:
    """A statement such as INSERT has run by now. A query waits for its action."""
    execution = frame._jdf.queryExecution()
    if not execution.commandExecuted().equals(execution.analyzed()):
        _report(frame)


def _report(frame: Any) -> None:
    from exactcmp.spark._check import findings_of
    from exactcmp.spark._session import is_exact

    found, session = findings_of(frame), frame.sparkSession
    setting = session.conf.get("spark.exactcmp.enabled", "true")
    if not (is_exact(session) and setting.strip().lower() == "true"):
        report_to_watch((finding for finding, stays in found if not stays), _MAKE_EXACT)
    report_to_watch((finding for finding, stays in found if stays), _BY_HAND)
