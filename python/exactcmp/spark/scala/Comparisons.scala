package exactcmp.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreePattern.{CTE, JOIN, LATERAL_JOIN, OUTER_REFERENCE}
import org.apache.spark.sql.types.{BooleanType, FloatType, LongType}

private object Comparisons {
  private val Operators = Map[String, (Expression, Expression) => Expression](
    "=" -> EqualTo.apply, "<=>" -> EqualNullSafe.apply,
    "<" -> LessThan.apply, "<=" -> LessThanOrEqual.apply,
    ">" -> GreaterThan.apply, ">=" -> GreaterThanOrEqual.apply)
  private val Mirrored = Map("<" -> ">", "<=" -> ">=", ">" -> "<", ">=" -> "<=").withDefault(identity)

  def ordered(symbol: String, left: Operand, right: Operand): Expression = {
    val order = ExactOrder(left.value, right.value, left.asPrinted || right.asPrinted)
    Operators(symbol)(order, Literal(0))
  }
}

/** Exact conditions for one node, in the forms that Spark pushes into scans and plans as hash joins. */
private class Comparisons(node: LogicalPlan) {
  import Comparisons._

  /** Whether Spark may take a join's keys from the node's condition. */
  private def mayJoin: Boolean = node match {
    case _: Join | _: LateralJoin | _: Filter =>
      node.containsAnyPattern(JOIN, LATERAL_JOIN, CTE, OUTER_REFERENCE)
    case _ => false
  }

  /**
   * The best exact form of `left symbol right`: a plain bound if one side is a constant, join keys
   * if Spark may join on it, and otherwise a call of `ExactOrder`.
   */
  def compare(symbol: String, left: Operand, right: Operand): Expression =
    bounded(symbol, left, right).orElse(bounded(Mirrored(symbol), right, left)).getOrElse {
      if (symbol == "<=>") EqualNullSafe(left.key, right.key)
      else if (symbol == "=" && mayJoin && !left.value.foldable && !right.value.foldable) {
        joinable(left, right)
      } else ordered(symbol, left, right)
    }

  /**
   * An equality that Spark can plan as a hash join. Where it can, it joins on `Bucket`s and then
   * checks each match exactly. A bucket is a long, so it is quicker to hash and sort than the bytes
   * of a `Key`. A bigint is its own bucket, so a table partitioned by it needs no new shuffle.
   */
  private def joinable(left: Operand, right: Operand): Expression = {
    // A decimal's bucket is that of its nearest double, and so of any double that prints as it.
    def bucket(side: Operand) =
      if (side.dataType == LongType) side.value
      else Bucket(side.value, side.asPrinted && side.dataType == FloatType)
    val sides = Seq(left, right)
    val hasFloat = sides.exists(side => Coercion.isFloat(side.dataType))
    if (hasFloat && sides.forall(_.isRepeatable)) {
      And(EqualTo(bucket(left), bucket(right)), ordered("=", left, right))
    } else EqualTo(left.key, right.key)
  }

  /** Restates a comparison with a constant so that the constant has the column's own type. */
  private def bounded(symbol: String, column: Operand, constant: Operand): Option[Expression] =
    limits(column, constant).map { near =>
      val bound = near.at.map(symbol -> _).orElse(symbol match {
        case "<" | "<=" => near.below.map("<=" -> _)
        case ">" | ">=" => near.above.map(">=" -> _)
        case _ => None
      })
      bound match {
        case Some((operator, limit)) =>
          guardedForNaN(Operators(operator)(column.value, limit), column, operator.startsWith(">"))
        case None => if (symbol == "<=>") Literal.FalseLiteral else never(column)
      }
    }

  /**
   * The column type's values around the constant, if they can serve as bounds. They cannot if a
   * float bound would be zero, since Parquet's filters take -0.0 to be below 0.0.
   */
  private def limits(column: Operand, constant: Operand): Option[Neighbours] = {
    def isZero(limit: Literal) = Numbers.orderOfAny(limit.value, 0L) == 0
    column.around(constant).filter { near =>
      val used = if (near.at.nonEmpty) near.at.toSeq else near.below.toSeq ++ near.above
      !Coercion.isFloat(column.dataType) || (column.isRepeatable && !used.exists(isZero))
    }
  }

  /**
   * Parquet's statistics may leave NaN out, so a condition that NaN satisfies must not be pushed
   * into the scan, and `OR isnan` prevents that. Any other condition on floats gets `AND NOT
   * isnan`, so that its negation has `OR isnan` too. The condition of a command such as DELETE gets
   * neither, since a source must be able to take the whole of it as a filter.
   */
  private def guardedForNaN(condition: Expression, column: Operand, holdsForNaN: Boolean) =
    if (!Coercion.isFloat(column.dataType) || node.isInstanceOf[Command]) condition
    else if (holdsForNaN) Or(condition, IsNaN(column.value))
    else And(condition, Not(IsNaN(column.value)))

  /** False for every value, and null for a null. */
  private def never(column: Operand): Expression =
    if (column.value.nullable) And(IsNull(column.value), Literal(null, BooleanType))
    else Literal.FalseLiteral

  /** `IN` a list. The left side of each pair is the value sought. */
  def among(pairs: Seq[Pair]): Expression = {
    val column = Operand(pairs.head.writtenLeft)
    val isReadAlike = pairs.forall(_.left == pairs.head.left)
    if (!column.value.deterministic || (!column.isRepeatable && isReadAlike)) {
      In(pairs.head.left.key, pairs.map(_.right.key))
    } else {
      val bounds = pairs.map(pair => limits(pair.left, pair.right).filter(_ => pair.left.value eq column.value))
      val held = bounds.flatten.map(_.at)
      val others = pairs.zip(bounds).collect { case (pair, None) => pair }
      val constants =
        if (held.flatten.isEmpty) never(column)
        else guardedForNaN(In(column.value, held.flatten), column, holdsForNaN = false)
      val tests = others.map(pair => compare("=", pair.left, pair.right))
      anyOf(if (held.isEmpty) tests else constants +: tests)
    }
  }

  /** The OR of the tests, as a balanced tree: a long chain would overflow Spark's stack. */
  private def anyOf(tests: Seq[Expression]): Expression =
    if (tests.length == 1) tests.head
    else Or(anyOf(tests.take(tests.length / 2)), anyOf(tests.drop(tests.length / 2)))
}
