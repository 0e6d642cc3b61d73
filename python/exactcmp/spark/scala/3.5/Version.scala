package exactcmp.spark

import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.apache.spark.sql.catalyst.expressions.{Expression, NullIntolerant}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.{Origin, TreeNodeTag}
import org.apache.spark.sql.internal.SQLConf

/** An expression that gives a null if an argument is null. */
trait NullForNull extends NullIntolerant

/** What is particular to Spark 3.5. The file for 4.1 says what each member is for. */
private object Version {
  def source(origin: Origin): Option[String] = origin.sqlText
  def position(origin: Origin): Option[Int] = origin.startIndex
  def callSite(origin: Origin): Option[String] = None
  def isCallByName(origin: Origin): Boolean = false
  def isByUser(plan: LogicalPlan): Boolean = plan.getTagValue(TreeNodeTag[Any]("dataset_id")).nonEmpty
  def sharedArguments(root: Expression): PartialFunction[Expression, Expression] = Map.empty
  def keepingValues: SQLConf = SQLConf.get
  def beforeAnalysis(extensions: SparkSessionExtensions, rule: SparkSession => Rule[LogicalPlan]): Unit = ()
}
