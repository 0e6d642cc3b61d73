package exactcmp.spark

import java.math.{BigDecimal, RoundingMode}

import org.apache.spark.sql.catalyst.expressions.Literal
import org.apache.spark.sql.types._

/** The values of a type that are just below a number, equal to it, and just above it. */
private case class Neighbours(below: Option[Literal], at: Option[Literal], above: Option[Literal])

private object Neighbours {
  /** With `asPrinted`, each float counts as what it prints as. */
  def of(number: BigDecimal, dataType: DataType, asPrinted: Boolean): Neighbours = dataType match {
    case DoubleType =>
      val nearest = number.doubleValue
      floats(number, asPrinted, Math.nextDown(nearest), nearest, Math.nextUp(nearest))
    case FloatType =>
      val nearest = number.floatValue
      floats(number, asPrinted, Math.nextDown(nearest), nearest, Math.nextUp(nearest))
    case decimal: DecimalType =>
      val nines = BigDecimal.TEN.pow(decimal.precision).subtract(BigDecimal.ONE)
      val most = nines.scaleByPowerOfTen(-decimal.scale)
      steps(number, most.negate, most) { value =>
        Literal(Decimal(value, decimal.precision, decimal.scale), decimal)
      }
    case ByteType => integers(number, Byte.MaxValue.toLong)(value => Literal(value.byteValue))
    case ShortType => integers(number, Short.MaxValue.toLong)(value => Literal(value.shortValue))
    case IntegerType => integers(number, Int.MaxValue.toLong)(value => Literal(value.intValue))
    case _ => integers(number, Long.MaxValue)(value => Literal(value.longValue))
  }

  private def floats[T](number: BigDecimal, asPrinted: Boolean, down: T, nearest: T, up: T) = {
    val value = if (asPrinted) Printed.finite(nearest) else Numbers.finite(Numbers.widened(nearest))
    val order = value.fold(number.signum)(_.compareTo(number))
    Neighbours(
      Some(Literal(if (order < 0) nearest else down)),
      Some(Literal(nearest)).filter(_ => order == 0),
      Some(Literal(if (order > 0) nearest else up)))
  }

  private def integers(number: BigDecimal, most: Long)(literal: BigDecimal => Literal) =
    steps(number, BigDecimal.valueOf(-most - 1), BigDecimal.valueOf(most))(literal)

  /** For a type whose values are evenly spaced from `least` to `most`: an integer or a decimal. */
  private def steps(number: BigDecimal, least: BigDecimal, most: BigDecimal)(
      literal: BigDecimal => Literal): Neighbours = {
    def held(value: BigDecimal) =
      if (value.compareTo(least) >= 0 && value.compareTo(most) <= 0) Some(literal(value)) else None
    val floor = number.setScale(most.scale, RoundingMode.FLOOR)
    val ceiling = number.setScale(most.scale, RoundingMode.CEILING)
    Neighbours(
      held(ceiling.subtract(most.ulp).min(most)),
      if (floor == ceiling) held(floor) else None,
      held(floor.add(most.ulp).max(least)))
  }
}
