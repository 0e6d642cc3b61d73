package exactcmp.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.{BooleanType, LongType}

/** Exact conditions, in the forms that Spark pushes into scans and plans as hash joins. */
private object Comparisons {
  private val Operators = Map[String, (Expression, Expression) => Expression](
    "=" -> EqualTo.apply, "<=>" -> EqualNullSafe.apply,
    "<" -> LessThan.apply, "<=" -> LessThanOrEqual.apply,
    ">" -> GreaterThan.apply, ">=" -> GreaterThanOrEqual.apply)
  private val Mirrored = Map("<" -> ">", "<=" -> ">=", ">" -> "<", ">=" -> "<=").withDefault(identity)

  /**
   * The best exact form of `left symbol right`: a plain bound if one side is a constant, join keys
   * if Spark may join on it, and otherwise a call of `ExactOrder`.
   */
  def compare(symbol: String, left: Operand, right: Operand, mayJoin: Boolean): Expression =
    bounded(symbol, left, right).orElse(bounded(Mirrored(symbol), right, left)).getOrElse {
      if (symbol == "<=>") EqualNullSafe(left.key, right.key)
      else if (symbol == "=" && mayJoin && !left.value.foldable && !right.value.foldable) {
        joinable(left, right)
      } else ordered(symbol, left, right)
    }

  def ordered(symbol: String, left: Operand, right: Operand): Expression = {
    val order = ExactOrder(left.value, right.value, left.asDigits || right.asDigits)
    Operators(symbol)(order, Literal(0))
  }

  /**
   * An equality that Spark can plan as a hash join. Where it can, it joins on `Bucket`s and then
   * checks each match exactly. A bucket is a long, so it is quicker to hash and sort than the bytes
   * of a `Key`. A bigint is its own bucket, so a table partitioned by it needs no new shuffle.
   */
  private def joinable(left: Operand, right: Operand): Expression = {
    def bucket(side: Operand) = if (side.dataType == LongType) side.value else Bucket(side.value)
    val sides = Seq(left, right)
    val hasFloat = sides.exists(side => Coercion.isFloat(side.dataType))
    if (hasFloat && sides.forall(side => side.isRepeatable && !side.asDigits)) {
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
      column.isRepeatable && !(Coercion.isFloat(column.dataType) && used.exists(isZero))
    }
  }

  /**
   * Parquet's statistics may leave NaN out, so a condition that NaN satisfies must not be pushed
   * into the scan, and `OR isnan` prevents that. Any other condition on floats gets `AND NOT
   * isnan`, so that its negation has `OR isnan` too.
   */
  private def guardedForNaN(condition: Expression, column: Operand, holdsForNaN: Boolean) =
    if (!Coercion.isFloat(column.dataType)) condition
    else if (holdsForNaN) Or(condition, IsNaN(column.value))
    else And(condition, Not(IsNaN(column.value)))

  /** False for every value, and null for a null. */
  private def never(column: Operand): Expression =
    if (column.value.nullable) And(IsNull(column.value), Literal(null, BooleanType))
    else Literal.FalseLiteral

  /** `IN` a list. The left side of each pair is the value sought. */
  def among(pairs: Seq[Pair], mayJoin: Boolean): Expression = {
    val column = Operand(pairs.head.writtenLeft)
    if (!column.isRepeatable) In(pairs.head.left.key, pairs.map(_.right.key))
    else {
      val (others, held) = pairs.partitionMap { pair =>
        limits(column, pair.right).filter(_ => pair.left == column).map(_.at).toRight(pair)
      }
      val constants =
        if (held.flatten.isEmpty) never(column)
        else guardedForNaN(In(column.value, held.flatten), column, holdsForNaN = false)
      val tests = others.map(pair => compare("=", pair.left, pair.right, mayJoin))
      anyOf(if (held.isEmpty) tests else constants +: tests)
    }
  }

  /** The OR of the tests, as a balanced tree: a long chain would overflow Spark's stack. */
  private def anyOf(tests: Seq[Expression]): Expression =
    if (tests.length == 1) tests.head
    else Or(anyOf(tests.take(tests.length / 2)), anyOf(tests.drop(tests.length / 2)))
}
