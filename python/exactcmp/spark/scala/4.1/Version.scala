package exactcmp.spark

import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.apache.spark.sql.catalyst.expressions.{CommonExpressionDef, CommonExpressionRef, Expression}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.Origin
import org.apache.spark.sql.internal.SQLConf

/** An expression that gives a null if an argument is null. */
trait NullForNull extends Expression {
  override def nullIntolerant: Boolean = true
}

/** What is particular to Spark 4.1 and later. */
private object Version {
  /** The SQL that the origin's indices refer to. It has the parameters' values in it. */
  def source(origin: Origin): Option[String] = origin.sqlText.map { written =>
    origin.positionMapper.filter(_.originalText == written).fold(written)(_.substitutedText)
  }

  /** The index into the SQL as the user wrote it. */
  def position(origin: Origin): Option[Int] =
    origin.startIndex.map(start => origin.positionMapper.fold(start)(_.mapToOriginal(start)))

  /** The file and line of the Python code that made the node. */
  def callSite(origin: Origin): Option[String] = origin.pysparkErrorContext.map(_._2)

  /** Whether the node was made by `call_function`, and so has no SQL text. */
  def isCallByName(origin: Origin): Boolean =
    origin.stackTrace.flatMap(_.headOption).exists(_.getMethodName.startsWith("call"))

  /** Whether a DataFrame's method, such as `to(schema)`, made the node. The analyzer's have no tag. */
  def isByUser(plan: LogicalPlan): Boolean = !plan.isTagsEmpty

  /** BETWEEN and NULLIF evaluate their first argument once. This maps each reference to it. */
  def sharedArguments(root: Expression): PartialFunction[Expression, Expression] = {
    lazy val shared = root.collect { case it: CommonExpressionDef => it.id -> it.child }.toMap
    ({ case reference: CommonExpressionRef if shared.contains(reference.id) => shared(reference.id) })
  }

  /** Settings under which the parser does not evaluate the rows of VALUES. */
  def keepingValues: SQLConf = {
    val settings = SQLConf.get.clone()
    settings.setConf(SQLConf.EAGER_EVAL_OF_UNRESOLVED_INLINE_TABLE_ENABLED, false)
    settings
  }

  /** Has the rule run before the analyzer evaluates the arguments of EXECUTE IMMEDIATE. */
  def beforeAnalysis(extensions: SparkSessionExtensions, rule: SparkSession => Rule[LogicalPlan]): Unit =
    extensions.injectHintResolutionRule(rule)
}
