package exactcmp.spark

import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.FunctionIdentifier
import org.apache.spark.sql.catalyst.expressions.{Expression, ExpressionInfo}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreePattern.RUNTIME_REPLACEABLE

/** The class to name in `spark.sql.extensions`. */
class ExactExtension extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = {
    extensions.injectPlanNormalizationRule(_ => ExactComparisons)
    for (name <- ExactFunction.Symbols.keys) {
      val about = new ExpressionInfo(classOf[ExactFunction].getName, name)
      extensions.injectFunction((FunctionIdentifier(name), about, call(name)))
    }
  }

  private def call(name: String)(arguments: Seq[Expression]): Expression = arguments match {
    case Seq(left, right) => ExactFunction(name, left, right)
    case _ => throw new IllegalArgumentException(s"$name takes 2 arguments, not ${arguments.length}")
  }
}

/**
 * The rule that makes comparisons exact. It runs after the analyzer, so that names and types are
 * settled. It runs before the cache lookup and the optimizer, which would treat the casts that
 * Spark added as the user's own, and fold them away.
 */
object ExactComparisons extends Rule[LogicalPlan] {
  private val Setting = "spark.exactcmp.enabled"

  override def apply(plan: LogicalPlan): LogicalPlan = {
    val setting = conf.getConfString(Setting, "true")
    val isEnabled = setting.trim.toBooleanOption.getOrElse {
      throw new IllegalArgumentException(s"$Setting must be true or false, not '$setting'")
    }
    val exact = if (isEnabled) new Rewriter(_ => ())(plan) else plan
    exact.transformUpWithSubqueries { case node if node.containsPattern(RUNTIME_REPLACEABLE) =>
      node.transformExpressionsUp {
        case function: ExactFunction => function.planned(Rewriter.mayJoin(node))
      }
    }
  }
}
