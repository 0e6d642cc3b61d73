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

/** What is particular to Spark 4.0. The file for 4.1 says what each member is for. */
private object Version {
  def source(origin: Origin): Option[String] = origin.sqlText
  def position(origin: Origin): Option[Int] = origin.startIndex
  def callSite(origin: Origin): Option[String] = origin.pysparkErrorContext.map(_._2)

  def isCallByName(origin: Origin): Boolean =
    origin.stackTrace.flatMap(_.headOption).exists(_.getMethodName.startsWith("call"))

  def isByUser(plan: LogicalPlan): Boolean = !plan.isTagsEmpty

  def sharedArguments(root: Expression): PartialFunction[Expression, Expression] = {
    lazy val shared = root.collect { case it: CommonExpressionDef => it.id -> it.child }.toMap
    ({ case reference: CommonExpressionRef if shared.contains(reference.id) => shared(reference.id) })
  }

  def keepingValues: SQLConf = {
    val settings = SQLConf.get.clone()
    settings.setConf(SQLConf.EAGER_EVAL_OF_UNRESOLVED_INLINE_TABLE_ENABLED, false)
    settings
  }

  def beforeAnalysis(extensions: SparkSessionExtensions, rule: SparkSession => Rule[LogicalPlan]): Unit =
    extensions.injectHintResolutionRule(rule)
}
