package exactcmp.spark

import org.apache.spark.sql.catalyst.analysis.TypeCheckResult
import org.apache.spark.sql.catalyst.expressions.{Expression, Literal, Not, RuntimeReplaceable}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.trees.BinaryLike
import org.apache.spark.sql.types.{BooleanType, NullType}

/** The SQL functions `exact_eq`, `exact_lt` and so on. Spark does not cast their arguments. */
case class ExactFunction(override val prettyName: String, left: Expression, right: Expression)
    extends Expression with RuntimeReplaceable with BinaryLike[Expression] {

  override def checkInputDataTypes(): TypeCheckResult = {
    val types = children.map(_.dataType)
    if (types.forall(each => Coercion.isNumber(each) || each == NullType)) {
      TypeCheckResult.TypeCheckSuccess
    } else {
      val names = types.map(_.simpleString).mkString(" and ")
      TypeCheckResult.TypeCheckFailure(s"$prettyName cannot take $names: both must be numbers")
    }
  }

  override lazy val replacement: Expression = built(Comparisons.ordered)

  /** An expression with the same result as `replacement`, which Spark can push down or join on. */
  def planned(node: LogicalPlan): Expression = built(new Comparisons(node).compare)

  private def built(compare: (String, Operand, Operand) => Expression): Expression =
    if (children.exists(_.dataType == NullType)) Literal(null, BooleanType)
    else {
      val test = compare(ExactFunction.Symbols(prettyName), Operand(left), Operand(right))
      if (prettyName == "exact_ne") Not(test) else test
    }

  override protected def flatArguments: Iterator[Any] = children.iterator
  override protected def withNewChildrenInternal(a: Expression, b: Expression): Expression =
    copy(left = a, right = b)
}

object ExactFunction {
  val Symbols: Map[String, String] = Map(
    "exact_eq" -> "=", "exact_ne" -> "=", "exact_lt" -> "<", "exact_le" -> "<=",
    "exact_gt" -> ">", "exact_ge" -> ">=")
}
