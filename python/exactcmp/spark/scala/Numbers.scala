package exactcmp.spark

import java.lang.Double.isFinite
import java.math.BigDecimal
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.US_ASCII

import org.apache.spark.sql.catalyst.util.SQLOrderingUtil
import org.apache.spark.sql.types.Decimal

/**
 * The arithmetic, which generated code calls for each row. A number is a Long, a Double or a
 * Decimal. An order is negative, zero or positive, and NaN is above every number.
 */
object Numbers {
  final val TwoTo53 = 1L << 53
  private final val TwoTo63 = 9223372036854775808.0
  /** The powers of ten that a double holds exactly: 1 to 1e22. */
  val PowersOfTen: Array[Double] = Array.iterate(1.0, 23)(_ * 10)

  /** Converts a Float to a Double, and any integer to a Long. */
  def widened(value: Any): Any = value match {
    case float: Float => float.toDouble
    case _: Double | _: Decimal | null => value
    case _ => value.asInstanceOf[Number].longValue
  }

  /** None for null, NaN and the infinities. */
  def finite(number: Any): Option[BigDecimal] = number match {
    case long: Long => Some(BigDecimal.valueOf(long))
    case double: Double if isFinite(double) => Some(new BigDecimal(double))
    case decimal: Decimal => Some(decimal.toJavaBigDecimal)
    case _ => None
  }

  /** Rounding keeps order, so `a.toDouble` gives the answer unless it equals `b`. */
  def order(a: Long, b: Double): Int = {
    val rounded = a.toDouble
    if (rounded == b) excess(a, b) else if (rounded > b) 1 else -1
  }

  /**
   * How far an integer is above the double that it rounds to. `toLong` turns 2^63 into 2^63 - 1,
   * which the last term corrects.
   */
  private def excess(a: Long, rounded: Double): Int =
    (a - rounded.toLong).toInt - (if (rounded == TwoTo63) 1 else 0)

  def order(a: Decimal, b: Double): Int =
    if (isCompact(a)) orderScaled(a.toUnscaledLong, PowersOfTen(a.scale), b)
    else orderWide(a.toJavaBigDecimal, b)

  def isCompact(a: Decimal): Boolean =
    a.precision <= Decimal.MAX_LONG_DIGITS && a.scale >= 0 && a.scale <= Decimal.MAX_LONG_DIGITS

  /**
   * The order of `unscaled` and `b * power`. If they round to the same double, their rounding
   * errors decide, and both are known exactly: one from `excess`, the other from
   * `productError`.
   */
  private def orderScaled(unscaled: Long, power: Double, b: Double): Int = {
    val rounded = unscaled.toDouble
    val product = b * power
    if (rounded == product) {
      Math.signum(excess(unscaled, product) - productError(b, power)).toInt
    } else if (rounded > product) 1 else -1
  }

  /**
   * What the double `a * b` lacks of the exact product, by Dekker's method, since Java 8 has no
   * fused multiply-add. Each factor is split into halves of 26 bits, whose products are exact.
   */
  private def productError(a: Double, b: Double): Double = {
    def high(factor: Double) = factor * 134217729.0 - (factor * 134217729.0 - factor)
    val (aHigh, bHigh) = (high(a), high(b))
    val (aLow, bLow) = (a - aHigh, b - bHigh)
    aHigh * bHigh - a * b + aHigh * bLow + aLow * bHigh + aLow * bLow
  }

  /** A double whose relative error is below 1e-15, as it has been rounded three times. */
  def estimate(a: BigDecimal): Double = a.unscaledValue.doubleValue / Math.pow(10, a.scale.toDouble)

  private def orderWide(a: BigDecimal, b: Double): Int = {
    val unscaled = a.unscaledValue
    if (unscaled.bitLength < 64 && a.scale >= 0 && a.scale < PowersOfTen.length) {
      orderScaled(unscaled.longValue, PowersOfTen(a.scale), b)
    } else {
      // Only a `b` that is very close needs the slow, exact comparison.
      val near = estimate(a)
      if (Math.abs(near - b) <= Math.abs(near) * 1e-14) a.compareTo(new BigDecimal(b))
      else if (near > b) 1 else -1
    }
  }

  def order(a: Long, b: Long): Int = java.lang.Long.compare(a, b)
  def order(a: Long, b: Decimal): Int = Decimal(a).compare(b)
  def order(a: Double, b: Long): Int = -order(b, a)
  def order(a: Double, b: Double): Int = SQLOrderingUtil.compareDoubles(a, b)
  def order(a: Double, b: Decimal): Int = -order(b, a)
  def order(a: Decimal, b: Long): Int = -order(b, a)
  def order(a: Decimal, b: Decimal): Int = a.compare(b)

  def orderOfAny(a: Any, b: Any): Int = (widened(a), widened(b)) match {
    case (x: Long, y: Long) => order(x, y)
    case (x: Long, y: Double) => order(x, y)
    case (x: Long, y: Decimal) => order(x, y)
    case (x: Double, y: Double) => order(x, y)
    case (x: Decimal, y: Double) => order(x, y)
    case (x: Decimal, y: Decimal) => order(x, y)
    case _ => -orderOfAny(b, a)
  }

  private def isLong(a: Double): Boolean = a.toLong.toDouble == a && a != TwoTo63

  private def asLong(a: BigDecimal): Option[Long] = {
    val whole = a.toBigInteger
    if (whole.bitLength < 64 && new BigDecimal(whole).compareTo(a) == 0) Some(whole.longValue) else None
  }

  /**
   * A hash for joins. Equal numbers have the same bucket whatever their types, and an integer is
   * its own bucket. Unequal numbers seldom share one.
   */
  def bucket(a: Long): Long = a
  def bucket(a: Double): Long = if (isLong(a)) a.toLong else java.lang.Double.doubleToLongBits(a)
  def bucket(a: Decimal): Long =
    if (isCompact(a) && Math.abs(a.toUnscaledLong) < TwoTo53) {
      bucket(a.toUnscaledLong.toDouble / PowersOfTen(a.scale))
    } else bucketOfWide(a.toJavaBigDecimal)
  def bucketOfWide(a: BigDecimal): Long = asLong(a).getOrElse(bucket(a.doubleValue))

  /** Bytes to join or group on. Two numbers have the same key if and only if they are equal. */
  def key(a: Long): Array[Byte] = tagged(0, a)
  def key(a: Double): Array[Byte] =
    if (isLong(a)) key(a.toLong) else tagged(1, java.lang.Double.doubleToLongBits(a))
  def key(a: Decimal): Array[Byte] = keyOfWide(a.toJavaBigDecimal)

  private def tagged(tag: Byte, bits: Long): Array[Byte] =
    ByteBuffer.allocate(9).put(tag).putLong(bits).array

  def keyOfWide(a: BigDecimal): Array[Byte] = asLong(a) match {
    case Some(long) => key(long)
    case None =>
      val nearest = a.doubleValue
      // A decimal that is neither a long nor a double is keyed by its text. That cannot equal a
      // tagged key, since no digit or sign is the byte 0 or 1.
      if (new BigDecimal(nearest).compareTo(a) == 0) key(nearest)
      else a.stripTrailingZeros.toString.getBytes(US_ASCII)
  }

  /** The number that has this key: a Long, a Double or a BigDecimal. */
  def ofKey(key: Array[Byte]): Number = key(0) match {
    case 0 => java.lang.Long.valueOf(ByteBuffer.wrap(key).getLong(1))
    case 1 => java.lang.Double.valueOf(ByteBuffer.wrap(key).getDouble(1))
    case _ => new BigDecimal(new String(key, US_ASCII))
  }
}
