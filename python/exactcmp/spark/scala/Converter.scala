package exactcmp.spark

import java.math.{BigDecimal, MathContext}

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext
import org.apache.spark.sql.catalyst.util.{ArrayData, MapData}
import org.apache.spark.sql.types._

/**
 * Converts integers and decimals as Spark's cast to `to` does, but throws if a value would be lost.
 *
 * @param place the expression or statement that converts, for the message
 * @param operand what is converted, as SQL, or None if the value itself is its best name
 */
final class Converter(val to: DataType, place: String, operand: Option[String]) extends Serializable {
  def toDouble(value: Long): Double = {
    val nearest = value.toDouble
    if (Numbers.order(value, nearest) == 0) nearest else lost(value, nearest)
  }

  def toFloat(value: Long): Float = {
    val nearest = value.toFloat
    if (Numbers.order(value, nearest.toDouble) == 0) nearest else lost(value, nearest)
  }

  def toDouble(value: Decimal): Double = {
    val exact = value.toJavaBigDecimal
    // Without its padding zeros, a price in a wide type needs neither parsing nor printing.
    val short = if (exact.scale == 0) exact else exact.round(Converter.Sure)
    if (short.precision <= Printed.SureDigits && short.scale >= 0 && short.compareTo(exact) == 0) {
      short.doubleValue
    } else {
      val nearest = exact.doubleValue
      if (Printed.order(value, nearest) == 0) nearest else lost(value, nearest)
    }
  }

  def toFloat(value: Decimal): Float = {
    val nearest = value.toFloat
    if (Printed.order(value, nearest) == 0) nearest else lost(value, nearest)
  }

  def toDecimal(value: Long): Decimal = fitted(Decimal(value), to.asInstanceOf[DecimalType])
  def toDecimal(value: Decimal): Decimal = fitted(value, to.asInstanceOf[DecimalType])

  private def fitted(value: Decimal, decimal: DecimalType): Decimal = {
    val nearest = value.clone()
    if (!nearest.changePrecision(decimal.precision, decimal.scale)) lost(value, null)
    else if (nearest.compare(value) == 0) nearest else lost(value, nearest)
  }

  def apply(value: Any): Any = converted(value, to)

  private def converted(value: Any, target: DataType): Any = (Numbers.widened(value), target) match {
    case (long: Long, DoubleType) => toDouble(long)
    case (long: Long, FloatType) => toFloat(long)
    case (long: Long, decimal: DecimalType) => fitted(Decimal(long), decimal)
    case (wide: Decimal, DoubleType) => toDouble(wide)
    case (wide: Decimal, FloatType) => toFloat(wide)
    case (wide: Decimal, decimal: DecimalType) => fitted(wide, decimal)
    case _ => value
  }

  /** Throws if the cast would lose the value, or any member of it. */
  def check(value: Any, from: DataType, target: DataType = to): Unit =
    if (value != null && Coercion.canRound(from, target)) (value, from, target) match {
      case (array: ArrayData, a: ArrayType, b: ArrayType) =>
        array.foreach(a.elementType, (_, member) => check(member, a.elementType, b.elementType))
      case (map: MapData, a: MapType, b: MapType) =>
        check(map.keyArray(), ArrayType(a.keyType), ArrayType(b.keyType))
        check(map.valueArray(), ArrayType(a.valueType), ArrayType(b.valueType))
      case (row: InternalRow, a: StructType, b: StructType) =>
        for (at <- a.indices if !row.isNullAt(at)) check(row.get(at, a(at).dataType), a(at).dataType, b(at).dataType)
      case _ => converted(value, target)
    }

  /** The Java source that converts a number of the type `from`. */
  def code(context: CodegenContext, from: DataType, value: String): String = {
    val method = Map[DataType, String](DoubleType -> "toDouble", FloatType -> "toFloat").getOrElse(to, "toDecimal")
    val argument = if (from.isInstanceOf[DecimalType]) value else s"(long) ($value)"
    s"${context.addReferenceObj("converter", this)}.$method($argument)"
  }

  private def lost(value: Any, nearest: Any): Nothing = {
    def spelled(number: BigDecimal) = number.stripTrailingZeros.toPlainString
    val digits = Printed.finite(value).map(spelled).mkString
    val change = Printed.finite(nearest).fold("overflow")(it => s"be rounded to ${spelled(it)}")
    throw new ArithmeticException(s"exactcmp: $digits would $change in $place. " +
      s"If rounding is meant, write CAST(${operand.getOrElse(digits)} AS ${to.sql})")
  }

  // The wording must not keep two spellings of one expression from being equal.
  override def equals(other: Any): Boolean = other match {
    case converter: Converter => converter.to == to
    case _ => false
  }
  override def hashCode: Int = to.hashCode
}

private object Converter {
  private val Sure = new MathContext(Printed.SureDigits)
}
