"""Checks a Spark frame before each action, and what the action hands to pandas."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from pyspark import RDD
from pyspark.sql import Column
from pyspark.sql.udf import PythonEvalType  # type: ignore[attr-defined]

from exactcmp._common.query_findings import QueryFinding
from exactcmp._watch.findings import Evidence
from exactcmp._watch.operation import Operation, Sequel
from exactcmp._watch.origins import Origin, set_origin
from exactcmp._watch.queries import Stored, check_hand_over, report_comparisons
from exactcmp._watch.reporting import note_unwatched
from exactcmp.spark._check import findings_of
from exactcmp.spark._session import is_exact
from exactcmp.spark._versions import current

_ACTIONS = {
    "DataFrame": "checkpoint collect count first foreach foreachPartition head isEmpty "
    "localCheckpoint show tail take toArrow toLocalIterator toPandas",
    "DataFrameWriter": "csv insertInto jdbc json orc parquet save saveAsTable text xml",
    "DataFrameWriterV2": "append create createOrReplace overwrite overwritePartitions replace",
    "DataStreamWriter": "start toTable",
}
_MAKE_EXACT = "start the session with xc.spark.make_exact(builder)"
_BY_HAND = "cast both sides to a type that holds them, or compare the numbers with exact_eq"
_TO_ARROW = "use toArrow().to_pandas(types_mapper=pd.ArrowDtype) in place of toPandas()"
_TO_DECIMAL = "cast the column to decimal(19, 0) before toPandas()"
_CONNECT_GAP = "Spark Connect: streams, UDFs in SQL, and all but a bigint column against a float"
_KEEPS_INTEGERS = "spark.sql.execution.pythonUDF.pandas.preferIntExtensionDtype"
_PANDAS_KINDS = [kind for name, kind in vars(PythonEvalType).items() if "PANDAS" in name]
#: An integer that no float holds, if its column has a null.
_LOST = "if(any({0} IS NULL), max(if(try_cast(double({0}) AS LONG) != {0}, {0}, NULL)), NULL)"
#: What must not run twice, or would give other rows, as the text of a plan names it.
_UNREPEATABLE = re.compile(r"Python|InPandas|InArrow|UDF|CollectMetrics|JDBC|\b(randn?|uuid)\(")
# In the text of an analyzed plan, a bigint column is `id#1L`, and a float column is `x#2`.
_WIDENED = r"cast\((?P<name>\w+)#\d+L as (?P<type>double|float)\)"
_FLOAT = r"(\w+#\d+|cast\(\w+#\d+ as double\)|[-\d.]+E1[6-8])"
_SIGN = r" (?P<sign><=>|[<>]?=|[<>]) "
#: The RDDs that were made from local data. Any other may run the user's functions.
_LOCAL_RDDS = deque[int](maxlen=10_000)


def observe(operation: Operation) -> Sequel | None:
    name, owner = operation.name, operation.argument(0)
    if operation.site.kind != "call" or not operation.module.startswith("pyspark.sql"):
        return None
    if name == "sql":
        return lambda frame: _check_command(operation, frame)
    if name == "createDataFrame" and not isinstance(data := operation.argument(1, "data"), RDD):
        # The frame inherits the origin of each argument.
        operation.args += (carrier := Stored(),)
        set_origin(carrier, Origin(f"pyspark.{name}", data=(data,)))
        return lambda frame: _LOCAL_RDDS.extend(_rdds(frame))
    if name not in _ACTIONS.get(type(owner).__name__, "").split():
        return None
    operation.sources.append(Stored())
    frame = vars(owner).get("_df", owner)
    # Before the action, so that a watch that raises stops a wrong write.
    (_check_classic if "_jdf" in vars(frame) else _check_connect)(operation, frame)
    if name == "toPandas":
        fix = _TO_ARROW if hasattr(type(frame), "toArrow") else _TO_DECIMAL
        return lambda result: check_hand_over(operation, result, frame.dtypes, fix)
    return None


def _items(sequence: Any) -> list[Any]:
    return [sequence.apply(at) for at in range(sequence.size())]


def _rdds(frame: Any) -> list[int]:
    leaves = _items(frame._jdf.logicalPlan().collectLeaves()) if "_jdf" in vars(frame) else []
    return [it.rdd().hashCode() for it in leaves if it.nodeName() == "LogicalRDD"]


def _check_command(operation: Operation, frame: Any) -> None:
    """A statement such as INSERT has run by now. A query waits for its action."""
    if "_jdf" not in vars(frame):
        note_unwatched(_CONNECT_GAP)
    elif not (run := frame._jdf.queryExecution()).commandExecuted().equals(run.analyzed()):
        _check_classic(operation, frame)


def _check_classic(operation: Operation, frame: Any) -> None:
    found, session = findings_of(frame), frame.sparkSession
    setting = session.conf.get("spark.exactcmp.enabled", "true")
    if not (is_exact(session) and setting.strip().lower() == "true"):
        report_comparisons(operation, (it for it, cure in found if cure != "stays"), _MAKE_EXACT)
    report_comparisons(operation, (it for it, cure in found if cure == "stays"), _BY_HAND)
    pattern = session._jvm.org.apache.spark.sql.catalyst.trees.TreePattern.PYTHON_UDF()

    def nodes(trees: list[Any]) -> Iterator[Any]:
        for tree in (it for it in trees if it.containsPattern(pattern)):
            yield from (tree, *nodes(_items(tree.children())))

    for step in nodes([frame._jdf.queryExecution().analyzed()]):
        for udf in nodes(_items(step.expressions())):
            if udf.nodeName().startswith("PythonUD") and udf.evalType() in _PANDAS_KINDS:
                inputs = [current.frame_of_plan(session, it) for it in _items(step.children())]
                given = [current.column_of_expression(session, it) for it in _items(udf.children())]
                _check_udf(operation, udf.name(), inputs, given)


def _check_connect(operation: Operation, frame: Any) -> None:
    """The client has its own plan, and the text of the server's, where all casts look alike."""
    from pyspark.sql.connect import column, dataframe, expressions, plan

    note_unwatched(_CONNECT_GAP)
    if isinstance(frame, plan.LogicalPlan):  # A writer holds only the plan.
        frame = dataframe.DataFrame(frame, operation.args[0]._spark)
    if not isinstance(frame, dataframe.DataFrame):
        return
    session: Any = frame.sparkSession
    written, analyzed, *_ = frame._explain_string(extended=True).split("\n== ")
    if not is_exact(session):
        findings = [
            QueryFinding(re.sub(r"#\d+L?", "", it[0]), it["sign"], "bigint", it["type"])
            for form in (_WIDENED + _SIGN + _FLOAT, _FLOAT + _SIGN + _WIDENED)
            for it in re.finditer(form, analyzed)
            if not re.search(rf"(?i)(cast|double|float)\('(\w+\.)*{it['name']}\b", written)
        ]
        report_comparisons(operation, findings, "compare with xc.spark.eq, lt and the like")

    def visit(node: Any, inputs: list[Any]) -> None:
        is_node = isinstance(node, plan.LogicalPlan | expressions.Expression | Column)
        parts = vars(node).values() if is_node else node if isinstance(node, list | tuple) else ()
        inputs = [it for it in parts if isinstance(it, plan.LogicalPlan)] or inputs
        if is_node and getattr(vars(node).get("_function"), "_eval_type", 0) in _PANDAS_KINDS:
            frames = [dataframe.DataFrame(it, session) for it in inputs]
            given = [column.Column(it) for it in node._arguments]
            _check_udf(operation, node._function_name, frames, given)
        for part in parts:
            visit(part, inputs)

    visit(frame._plan, [])


def _check_udf(operation: Operation, udf: str, inputs: list[Any], columns: list[Any]) -> None:
    """pandas makes floats of a batch with a null. The workers are not traced, so Spark is asked."""
    given = inputs[0].select(*columns) if len(inputs) == 1 else inputs[0]
    if given.sparkSession.conf.get(_KEEPS_INTEGERS, "false").lower() == "true":
        return
    plan = given._jdf.queryExecution() if "_jdf" in vars(given) else None
    text = plan.toString() if plan else given._explain_string(extended=True)
    is_once = given.isStreaming or _UNREPEATABLE.search(text) or {*_rdds(given)} - {*_LOCAL_RDDS}
    types = [sql_type for _, sql_type in given.dtypes]
    if len(inputs) != 1 or any("bigint" in it and (is_once or it != "bigint") for it in types):
        operation.note_unwatched(f"the input of {udf} may be rounded, and cannot be read again")
    elif asked := [_LOST.format(f"c{at}") for at, it in enumerate(types) if it == "bigint"]:
        examples = given.toDF(*(f"c{at}" for at in range(len(types)))).selectExpr(*asked).first()
        for name, lost in zip([n for n, t in given.dtypes if t == "bigint"], examples, strict=True):
            why = f"{udf} gets a batch with a null as floats, and no float holds {lost}"
            fix = f"cast the column to decimal(19, 0) before it goes to {udf}"
            operation.report("rounded", lost and Evidence(0, why), fix, name)
