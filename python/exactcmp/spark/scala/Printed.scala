package exactcmp.spark

import java.lang.Double.isFinite
import java.math.BigDecimal

import com.fasterxml.jackson.core.io.NumberOutput
import org.apache.spark.sql.types.Decimal

/**
 * The arithmetic of floats that count as what they print as: their shortest digits, in their own
 * type, and from 2^53 up (float32: 2^24) their exact value. An integer compares with that as it
 * does with the float's exact value, since the integers below those limits are floats themselves.
 */
object Printed {
  /** A double prints as any number of this many digits, below 1e15, that it was rounded from. */
  final val SureDigits = 15

  // Java's own `toString` may give too many digits before JDK 19. Jackson's fast writer does not.
  def shortest(a: Double): BigDecimal = new BigDecimal(NumberOutput.toString(a, true))
  def of(a: Double): BigDecimal = if (isLarge(a)) new BigDecimal(a) else shortest(a)
  def of(a: Float): BigDecimal =
    if (isLarge(a)) new BigDecimal(a.toDouble) else new BigDecimal(NumberOutput.toString(a, true))

  /** These are true of NaN and the infinities too. */
  private def isLarge(a: Double): Boolean = !(Math.abs(a) < Numbers.TwoTo53)
  private def isLarge(a: Float): Boolean = !(Math.abs(a) < (1 << 24))

  /** None for null, NaN and the infinities. */
  def finite(number: Any): Option[BigDecimal] = number match {
    case float: Float if isFinite(float.toDouble) => Some(of(float))
    case double: Double if isFinite(double) => Some(of(double))
    case _ => Numbers.finite(Numbers.widened(number))
  }

  /**
   * A decimal of up to 15 digits is what its nearest double prints as, and printing keeps the order
   * of doubles. So it compares as that double, which one division of exact operands gives.
   */
  def order(a: Decimal, b: Double): Int =
    if (isLarge(b)) Numbers.order(a, b)
    else if (isBelow(a, 1000000000000000L)) Numbers.order(quotient(a), b)
    else orderNear(a, b, 1e-14)(of(b))

  def order(a: Decimal, b: Float): Int =
    if (isLarge(b)) Numbers.order(a, b.toDouble)
    else orderNear(a, b.toDouble, 1e-6) {
      // A double has over twice a float32's bits, so a quotient of float32s can be rounded twice.
      if (isBelow(a, 1000000L) && a.scale <= 10 && quotient(a).toFloat == b) a.toJavaBigDecimal else of(b)
    }

  def order(a: Double, b: Decimal): Int = -order(b, a)
  def order(a: Float, b: Decimal): Int = -order(b, a)

  private def isBelow(a: Decimal, units: Long): Boolean =
    Numbers.isCompact(a) && Math.abs(a.toUnscaledLong) < units

  private def quotient(a: Decimal): Double = a.toUnscaledLong.toDouble / Numbers.PowersOfTen(a.scale)

  /** A float is printed only if it is so close to `a` that its rounding interval may hold `a`. */
  private def orderNear(a: Decimal, b: Double, reach: Double)(printed: => BigDecimal): Int = {
    val near = if (Numbers.isCompact(a)) quotient(a) else Numbers.estimate(a.toJavaBigDecimal)
    if (Math.abs(near - b) <= Math.abs(near) * reach) a.toJavaBigDecimal.compareTo(printed)
    else if (near > b) 1 else -1
  }

  def orderOfAny(a: Any, b: Any): Int = (a, b) match {
    case (x: Decimal, y: Double) => order(x, y)
    case (x: Decimal, y: Float) => order(x, y)
    case (_: Double | _: Float, _: Decimal) => -orderOfAny(b, a)
    case _ => Numbers.orderOfAny(a, b)
  }

  def bucket(a: Float): Long = if (isLarge(a)) Numbers.bucket(a.toDouble) else Numbers.bucketOfWide(of(a))
  def key(a: Float): Array[Byte] = if (isLarge(a)) Numbers.key(a.toDouble) else Numbers.keyOfWide(of(a))
  def key(a: Double): Array[Byte] = if (isLarge(a)) Numbers.key(a) else Numbers.keyOfWide(of(a))
}
