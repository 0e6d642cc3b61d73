package exactcmp.spark

import java.math.BigDecimal

import org.apache.spark.sql.catalyst.expressions.{BinaryExpression, Expression, UnaryExpression}
import org.apache.spark.sql.catalyst.expressions.codegen.{CodeGenerator, CodegenContext, ExprCode}
import org.apache.spark.sql.types._

/** Generates the Java source of a call of a method of `Numbers`, or of `Printed`. */
private object Call {
  def apply(method: String, asPrinted: Boolean, arguments: (DataType, String)*): String = {
    val widened = arguments.map {
      case (_: DecimalType, code) => code
      case (FloatType, code) if asPrinted => s"(float) ($code)"
      case (FloatType | DoubleType, code) => s"(double) ($code)"
      case (_, code) => s"(long) ($code)"
    }
    widened.mkString(s"exactcmp.spark.${if (asPrinted) "Printed" else "Numbers"}.$method(", ", ", ")")
  }
}

/**
 * Negative, zero or positive as `left` is below, equal to or above `right`. With `asPrinted`, one
 * side is a decimal, and the other a float that counts as what it prints as.
 */
case class ExactOrder(left: Expression, right: Expression, asPrinted: Boolean)
    extends BinaryExpression with NullForNull {
  override def dataType: DataType = IntegerType
  override def prettyName: String = if (asPrinted) "exact_order_as_printed" else "exact_order"
  override protected def flatArguments: Iterator[Any] = children.iterator

  override protected def nullSafeEval(a: Any, b: Any): Any =
    if (asPrinted) Printed.orderOfAny(a, b) else Numbers.orderOfAny(a, b)

  override protected def doGenCode(context: CodegenContext, result: ExprCode): ExprCode =
    defineCodeGen(context, result, (a, b) => Call("order", asPrinted, left.dataType -> a, right.dataType -> b))

  override protected def withNewChildrenInternal(a: Expression, b: Expression): Expression =
    copy(left = a, right = b)
}

/** An expression that calls a method of `Numbers`, or for a float of `Printed`, on one number. */
abstract class OfNumber(method: String, override val dataType: DataType)
    extends UnaryExpression with NullForNull with Serializable {
  def asPrinted: Boolean
  protected def of: PartialFunction[Any, Any]

  override def prettyName: String = s"exact_$method${if (asPrinted) "_as_printed" else ""}"
  override protected def flatArguments: Iterator[Any] = children.iterator
  override protected def nullSafeEval(value: Any): Any = of(if (asPrinted) value else Numbers.widened(value))
  override protected def doGenCode(context: CodegenContext, result: ExprCode): ExprCode =
    defineCodeGen(context, result, value => Call(method, asPrinted, child.dataType -> value))
}

case class Bucket(child: Expression, asPrinted: Boolean) extends OfNumber("bucket", LongType) {
  override protected def of: PartialFunction[Any, Any] = {
    case long: Long => Numbers.bucket(long)
    case float: Float => Printed.bucket(float)
    case double: Double => Numbers.bucket(double)
    case decimal: Decimal => Numbers.bucket(decimal)
  }
  override protected def withNewChildInternal(other: Expression): Expression = copy(other)
}

case class Key(child: Expression, asPrinted: Boolean) extends OfNumber("key", BinaryType) {
  override protected def of: PartialFunction[Any, Any] = {
    case long: Long => Numbers.key(long)
    case float: Float => Printed.key(float)
    case double: Double => if (asPrinted) Printed.key(double) else Numbers.key(double)
    case decimal: Decimal => Numbers.key(decimal)
  }
  override protected def withNewChildInternal(other: Expression): Expression = copy(other)
}

/** An expression whose generated code calls its own `of`, on a boxed value. */
abstract class Boxed extends UnaryExpression with NullForNull with Serializable {
  def of(value: Any): Any

  override protected def flatArguments: Iterator[Any] = children.iterator
  override protected def nullSafeEval(value: Any): Any = of(value)
  override protected def doGenCode(context: CodegenContext, result: ExprCode): ExprCode = {
    val self = context.addReferenceObj("boxed", this)
    defineCodeGen(context, result, value => s"(${CodeGenerator.boxedType(dataType)}) $self.of($value)")
  }
}

/** The value of `dataType` that a `Key` was made from. */
case class OfKey(child: Expression, dataType: DataType) extends Boxed {
  override def prettyName: String = "exact_value_of_key"

  override def of(key: Any): Any = {
    val number = Numbers.ofKey(key.asInstanceOf[Array[Byte]])
    dataType match {
      case ByteType => number.byteValue
      case ShortType => number.shortValue
      case IntegerType => number.intValue
      case LongType => number.longValue
      case FloatType => number.floatValue
      case decimal: DecimalType =>
        val exact = Numbers.finite(number).getOrElse(number.asInstanceOf[BigDecimal])
        Decimal(exact, decimal.precision, decimal.scale)
      case _ => number.doubleValue
    }
  }

  override protected def withNewChildInternal(other: Expression): Expression = copy(other)
}
