package exactcmp.spark

import java.math.BigDecimal

import scala.util.Try

import org.apache.spark.sql.catalyst.expressions.{Cast, Expression, Literal}
import org.apache.spark.sql.catalyst.trees.Origin
import org.apache.spark.sql.catalyst.trees.TreePattern.{CURRENT_LIKE, PLAN_EXPRESSION}
import org.apache.spark.sql.types._

/**
 * One side of a comparison.
 *
 * @param asPrinted whether it is a float that counts as what it prints as
 * @param digits the number that it stands for, if it is a double literal against a decimal
 */
private case class Operand(value: Expression, asPrinted: Boolean = false, digits: Option[BigDecimal] = None) {
  def dataType: DataType = value.dataType
  def key: Expression = digits.fold[Expression](Key(value, asPrinted))(it => Literal(Numbers.keyOfWide(it)))
  /** Whether the rewritten plan may evaluate it twice: it is deterministic, and has no subquery. */
  def isRepeatable: Boolean = value.deterministic && !value.containsPattern(PLAN_EXPRESSION)

  /**
   * The value, if it is a constant. One whose evaluation throws counts as no constant, so that it
   * fails only when the query runs, and only if it is reached.
   */
  lazy val constant: Option[Any] =
    if (!value.foldable || value.containsPattern(CURRENT_LIKE)) None else Try(value.eval()).toOption

  def finiteConstant: Option[BigDecimal] = digits.orElse(constant.flatMap { number =>
    if (asPrinted) Printed.finite(number) else Numbers.finite(Numbers.widened(number))
  })

  /** Where the other side, if it is a constant, falls among this side's values. */
  def around(other: Operand): Option[Neighbours] =
    if (digits.nonEmpty) None else other.finiteConstant.map(Neighbours.of(_, dataType, asPrinted))
}

/**
 * The two sides of a comparison, which Spark has cast to one type. `plainLeft` has Spark's casts,
 * `writtenLeft` is what the user wrote, and `left` is what we compare. Likewise on the right.
 *
 * @param shared what a reference to the first argument of BETWEEN or NULLIF stands for
 */
private class Pair(
    plainLeft: Expression,
    plainRight: Expression,
    val origin: Origin,
    val shared: PartialFunction[Expression, Expression] = Map.empty) {
  private val common: DataType = plainLeft.dataType
  val writtenLeft: Expression = written(plainLeft)
  val writtenRight: Expression = written(plainRight)
  lazy val left: Operand = read(writtenLeft, writtenRight)
  lazy val right: Operand = read(writtenRight, writtenLeft)

  private def written(side: Expression): Expression = {
    val uncast = Coercion.uncast(side, origin)
    shared.lift(uncast).filter(_.foldable).getOrElse(uncast)
  }

  /** Spark chooses how to read a string, so a comparison with one is left to it. */
  def isOfNumbers: Boolean =
    Coercion.isNumber(common) && !Coercion.readsString(Seq(writtenLeft, writtenRight))

  /** Whether Spark's casts can round a value, whatever it is compared with. */
  def hasLossyCast: Boolean =
    isOfNumbers && Seq(writtenLeft, writtenRight).exists(side => Coercion.canRound(side.dataType, common))

  /** Whether Spark's answer can differ from the exact one. */
  lazy val rounds: Boolean =
    isOfNumbers && (Coercion.isFloat(common) || common.isInstanceOf[DecimalType]) && {
      if (right.constant.nonEmpty && left.digits.isEmpty) misplaces(left, right, writtenRight)
      else if (left.constant.nonEmpty) misplaces(right, left, writtenLeft)
      else hasLossyCast || widensFloat(left, right) || widensFloat(right, left)
    }

  /**
   * Decides what number a side stands for. A literal with a fraction, such as 0.1, is its digits
   * against a decimal, and the nearest float against a float. Any other float, against a decimal,
   * is what it prints as.
   */
  private def read(side: Expression, other: Expression): Operand = {
    val digits = if (Coercion.isFraction(side)) digitsOf(side) else None
    (side.dataType, other.dataType) match {
      case (_, FloatType) if digits.nonEmpty => Operand(digits.flatMap(nearestFloat).getOrElse(side))
      case (_: DecimalType, DoubleType) => Operand(digits.fold(side)(it => Literal(it.doubleValue)))
      case (FloatType | DoubleType, _: DecimalType) if !Coercion.isFraction(other) =>
        Operand(side, asPrinted = true, digits)
      case _ => Operand(side)
    }
  }

  /** None if the number is beyond a float32's range at either end. */
  private def nearestFloat(number: BigDecimal): Option[Expression] =
    Some(number.floatValue).filter(it => !it.isInfinite && it != 0).map(Literal(_))

  /**
   * The parser makes a double of `1e23`, so only the text has its digits. A parameter has no text
   * of its own: it stands for its shortest digits if they are few, and else for what it prints as.
   */
  private def digitsOf(literal: Expression): Option[BigDecimal] = literal.eval() match {
    case double: Double if java.lang.Double.isFinite(double) =>
      val typed = Origins.text(literal.origin).flatMap(text => Try(new BigDecimal(text.toString)).toOption)
      typed.filter(it => double != 0 && it.doubleValue == double)
        .orElse(Some(Printed.shortest(double)).filter(_.stripTrailingZeros.precision <= Printed.SureDigits))
        .orElse(Printed.finite(double))
    case number => Numbers.finite(number)
  }

  /** Spark widens a float32 to a double, which prints otherwise unless it is whole. */
  private def widensFloat(side: Operand, other: Operand): Boolean = other.dataType match {
    case decimal: DecimalType => side.dataType == FloatType && decimal.scale > 0
    case _ => false
  }

  /**
   * Whether Spark gets any value of the column wrong against the constant. Casts that do not
   * overflow keep order, so it is enough to try the values below, at and above the constant.
   */
  private def misplaces(column: Operand, constant: Operand, written: Expression): Boolean = {
    def coerced(value: Expression) = Try(Cast(value, common).eval()).toOption.flatMap(Option(_))
    def isWrong(sign: Int)(value: Literal) = !coerced(value).exists { cast =>
      coerced(written).exists(limit => Integer.signum(Numbers.orderOfAny(cast, limit)) == sign)
    }
    // Between two constants, the "column" may be a literal that stands for its nearest float32.
    val isRoundedLiteral = column.dataType == FloatType && !Seq(writtenLeft, writtenRight).contains(column.value)
    isRoundedLiteral || Coercion.canOverflow(column.dataType, common) || column.around(constant).exists { near =>
      near.below.exists(isWrong(-1)) || near.at.exists(isWrong(0)) || near.above.exists(isWrong(1))
    }
  }
}
