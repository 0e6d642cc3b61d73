package exactcmp.spark

import java.math.BigDecimal

import scala.util.Try

import org.apache.spark.sql.catalyst.expressions.{Cast, Expression, Literal}
import org.apache.spark.sql.catalyst.trees.Origin
import org.apache.spark.sql.catalyst.trees.TreePattern.{CURRENT_LIKE, PLAN_EXPRESSION}
import org.apache.spark.sql.types._

/**
 * One side of a comparison. With `asDigits`, it is a double literal that stands for the decimal
 * digits that were typed, not for its exact binary value.
 */
private case class Operand(value: Expression, asDigits: Boolean = false) {
  def dataType: DataType = value.dataType
  def key: Expression = if (asDigits) KeyOfDigits(value) else Key(value)
  /** Whether the rewritten plan may evaluate it twice: it is deterministic, and has no subquery. */
  def isRepeatable: Boolean = value.deterministic && !value.containsPattern(PLAN_EXPRESSION)

  /**
   * The value, if it is a constant. One whose evaluation throws counts as no constant, so that it
   * fails only when the query runs, and only if it is reached.
   */
  lazy val constant: Option[Any] =
    if (!value.foldable || value.containsPattern(CURRENT_LIKE)) None
    else Try(Numbers.widened(value.eval())).toOption

  def finiteConstant: Option[BigDecimal] = constant.flatMap {
    case double: Double if asDigits && double.isFinite => Some(Numbers.digits(double))
    case number => Numbers.finite(number)
  }

  /** Where the other side, if it is a constant, falls among this side's values. */
  def around(other: Operand): Option[Neighbours] =
    if (asDigits) None else other.finiteConstant.map(Neighbours.of(_, dataType))
}

/**
 * The two sides of a comparison, which Spark has cast to one type. `plainLeft` has Spark's casts,
 * `writtenLeft` is what the user wrote, and `left` is what we compare. Likewise on the right.
 */
private class Pair(plainLeft: Expression, plainRight: Expression, scope: Scope, val origin: Origin) {
  private val common: DataType = plainLeft.dataType
  val writtenLeft: Expression = scope.revealed(Coercion.uncast(plainLeft, origin))
  val writtenRight: Expression = scope.revealed(Coercion.uncast(plainRight, origin))
  lazy val left: Operand = read(writtenLeft, writtenRight)
  lazy val right: Operand = read(writtenRight, writtenLeft)

  /** Spark chooses how to read a string, so a comparison with one is left to it. */
  def isOfNumbers: Boolean = Coercion.isNumber(common) && Seq(writtenLeft, writtenRight).forall {
    case Coercion.Implicit(child) => child.dataType == NullType || Coercion.isNumber(child.dataType)
    case _ => true
  }

  /** Whether Spark's answer can differ from the exact one. */
  lazy val rounds: Boolean =
    isOfNumbers && (Coercion.isFloat(common) || common.isInstanceOf[DecimalType]) && {
      if (right.constant.nonEmpty && !left.asDigits) misplaces(left, right, writtenRight)
      else if (left.constant.nonEmpty && !right.asDigits) misplaces(right, left, writtenLeft)
      else changes(left, right) || changes(right, left)
    }

  private def isFraction(expression: Expression): Boolean = expression.dataType match {
    case decimal: DecimalType => decimal.scale > 0 && scope.isLiteral(expression)
    case DoubleType => scope.isLiteral(expression)
    case _ => false
  }

  /**
   * Decides what number a side stands for. A literal with a fraction, such as 0.1, stands for its
   * digits when the other side is a decimal, and for the nearest float when the other side is a
   * float.
   */
  private def read(side: Expression, other: Expression): Operand =
    (side.dataType, other.dataType) match {
      case (_, FloatType) if isFraction(side) => Operand(NearestFloat(side))
      case (_: DecimalType, DoubleType) if isFraction(side) =>
        val nearest = Cast(side, DoubleType)
        nearest.setTagValue(Cast.USER_SPECIFIED_CAST, ())
        Operand(nearest)
      case (DoubleType, _: DecimalType) => Operand(side, isFraction(side) && !isFraction(other))
      case _ => Operand(side)
    }

  /** Whether Spark's cast to the common type can change a value of `side`. */
  private def changes(side: Operand, other: Operand): Boolean = side.dataType match {
    case decimal: DecimalType if other.asDigits => decimal.precision > Numbers.SureDigits
    case from => side.value.isInstanceOf[NearestFloat] || Coercion.canRound(from, common)
  }

  /**
   * Whether Spark gets any value of the column wrong against the constant. Casts keep order, so it
   * is enough to try the values just below, equal to and just above the constant.
   */
  private def misplaces(column: Operand, constant: Operand, written: Expression): Boolean = {
    def coerced(value: Expression) = Try(Cast(value, common).eval()).toOption.flatMap(Option(_))
    def isWrong(sign: Int)(value: Literal) = !coerced(value).zip(coerced(written)).exists {
      case (a, b) => Numbers.orderOfAny(a, b).sign == sign
    }
    column.value.isInstanceOf[NearestFloat] || column.around(constant).exists { near =>
      near.below.exists(isWrong(-1)) || near.at.exists(isWrong(0)) || near.above.exists(isWrong(1))
    }
  }
}
