package exactcmp.spark

import java.util.Locale

import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.apache.spark.sql.catalyst.FunctionIdentifier
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry
import org.apache.spark.sql.catalyst.expressions.{Cast, Expression, ExpressionInfo, Literal}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.catalyst.trees.TreePattern.RUNTIME_REPLACEABLE
import org.apache.spark.sql.internal.SQLConf

/** The class to name in `spark.sql.extensions`. */
class ExactExtension extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = {
    def inject(name: String)(build: Seq[Expression] => Expression): Unit = {
      val about = new ExpressionInfo(classOf[ExactFunction].getName, name)
      extensions.injectFunction((FunctionIdentifier(name), about, build))
    }
    extensions.injectPlanNormalizationRule(new ExactComparisons(_))
    Version.beforeAnalysis(extensions, new ExactArguments(_))
    for (name <- ExactFunction.Symbols.keys) inject(name) {
      case Seq(left, right) => ExactFunction(name, left, right)
      case arguments => throw new IllegalArgumentException(s"$name takes 2 arguments, not ${arguments.length}")
    }
    // A client of Spark Connect reaches `Check` through this function.
    inject("exactcmp_findings")(sql => Literal(Check.ofStatement(SparkSession.active, sql.head.eval().toString)))
    // This hook runs once for each session, before anything is analyzed. Replacing the functions
    // with `injectFunction` would log a warning for each.
    extensions.injectCheckRule { session =>
      markCastFunctions(session.sessionState.functionRegistry)
      _ => ()
    }
  }

  /** Gives `double(id)` and its kin the tag that the parser gives to `CAST(id AS DOUBLE)`. */
  private def markCastFunctions(registry: FunctionRegistry): Unit = for {
    name <- registry.listFunction()
    if Origins.CastFunctions.contains(name.funcName) && name.database.forall(_ == "builtin")
    about <- registry.lookupFunction(name)
    build <- registry.lookupFunctionBuilder(name)
  } {
    registry.dropFunction(name)
    registry.registerFunction(name, about, arguments => {
      val cast = build(arguments)
      // Only the tag's presence counts. Its type differs between versions.
      cast.setTagValue(Cast.USER_SPECIFIED_CAST.asInstanceOf[TreeNodeTag[Any]], true)
      cast
    })
  }
}

private object Switch {
  private val Setting = "spark.exactcmp.enabled"

  def isOn: Boolean = SQLConf.get.getConfString(Setting, "true").trim.toLowerCase(Locale.ROOT) match {
    case "true" => true
    case "false" => false
    case other => throw new IllegalArgumentException(s"$Setting must be true or false, not '$other'")
  }
}

/**
 * The rule that makes a plan exact. It runs after the analyzer, so that names and types are
 * settled. It runs before the cache lookup and the optimizer, which would treat the casts that
 * Spark added as the user's own, and fold them away.
 */
class ExactComparisons(session: SparkSession) extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan = {
    val exact = if (Switch.isOn) new Exactness(session, _ => (), evaluates = true)(plan) else plan
    exact.transformUpWithSubqueries { case node if node.containsPattern(RUNTIME_REPLACEABLE) =>
      node.transformExpressionsUp { case function: ExactFunction => function.planned(node) }
    }
  }
}

/** The analyzer itself runs EXECUTE IMMEDIATE, so its arguments are made exact before that. */
class ExactArguments(session: SparkSession) extends Rule[LogicalPlan] {
  override def apply(plan: LogicalPlan): LogicalPlan =
    if (plan.nodeName != "UnresolvedExecuteImmediate" || !Switch.isOn) plan
    else new Exactness(session, _ => (), evaluates = true).constants.withArguments(plan)
}
