package exactcmp.spark

import org.apache.spark.sql.catalyst.expressions.{BinaryExpression, Expression, UnaryExpression}
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, ExprCode}
import org.apache.spark.sql.types._

/** Generates the Java source of a call of a method of `Numbers`, for Spark's code generation. */
private object Call {
  def apply(method: String, arguments: (Expression, String)*): String = {
    val widened = arguments.map { case (expression, code) =>
      expression.dataType match {
        case _: DecimalType => code
        case FloatType | DoubleType => s"(double) ($code)"
        case _ => s"(long) ($code)"
      }
    }
    widened.mkString(s"exactcmp.spark.Numbers.$method(", ", ", ")")
  }
}

/**
 * Negative, zero or positive as `left` is below, equal to or above `right`. With `asDigits`, one
 * side is a decimal and the other a double literal, which stands for the digits that were typed:
 * 0.1d then equals the decimal 0.1.
 */
case class ExactOrder(left: Expression, right: Expression, asDigits: Boolean)
    extends BinaryExpression {
  override def dataType: DataType = IntegerType
  override def nullIntolerant: Boolean = true
  override def prettyName: String = if (asDigits) "exact_order_of_digits" else "exact_order"
  override protected def flatArguments: Iterator[Any] = children.iterator

  override protected def nullSafeEval(a: Any, b: Any): Any = (a, b) match {
    case (x: Decimal, y: Double) if asDigits => Numbers.orderOfDigits(x, y)
    case (x: Double, y: Decimal) if asDigits => Numbers.orderOfDigits(x, y)
    case _ => Numbers.orderOfAny(a, b)
  }

  override protected def doGenCode(context: CodegenContext, result: ExprCode): ExprCode = {
    val method = if (asDigits) "orderOfDigits" else "order"
    defineCodeGen(context, result, (a, b) => Call(method, left -> a, right -> b))
  }

  override protected def withNewChildrenInternal(a: Expression, b: Expression): Expression =
    copy(left = a, right = b)
}

/** An expression that calls a method of `Numbers` on one number. */
abstract class OfNumber(method: String, override val dataType: DataType)
    extends UnaryExpression with Serializable {
  protected def of: PartialFunction[Any, Any]

  override def nullIntolerant: Boolean = true
  override def prettyName: String = s"exact_$method"
  override protected def nullSafeEval(value: Any): Any = of(Numbers.widened(value))
  override protected def doGenCode(context: CodegenContext, result: ExprCode): ExprCode =
    defineCodeGen(context, result, value => Call(method, child -> value))
}

case class Bucket(child: Expression) extends OfNumber("bucket", LongType) {
  override protected def of: PartialFunction[Any, Any] = {
    case long: Long => Numbers.bucket(long)
    case double: Double => Numbers.bucket(double)
    case decimal: Decimal => Numbers.bucket(decimal)
  }
  override protected def withNewChildInternal(other: Expression): Expression = copy(other)
}

case class Key(child: Expression) extends OfNumber("key", BinaryType) {
  override protected def of: PartialFunction[Any, Any] = {
    case long: Long => Numbers.key(long)
    case double: Double => Numbers.key(double)
    case decimal: Decimal => Numbers.key(decimal)
  }
  override protected def withNewChildInternal(other: Expression): Expression = copy(other)
}

case class KeyOfDigits(child: Expression) extends OfNumber("keyOfDigits", BinaryType) {
  override protected def of: PartialFunction[Any, Any] = {
    case double: Double => Numbers.keyOfDigits(double)
  }
  override protected def withNewChildInternal(other: Expression): Expression = copy(other)
}

case class NearestFloat(child: Expression) extends OfNumber("nearestFloat", DoubleType) {
  override protected def of: PartialFunction[Any, Any] = {
    case double: Double => Numbers.nearestFloat(double)
    case decimal: Decimal => Numbers.nearestFloat(decimal)
  }
  override protected def withNewChildInternal(other: Expression): Expression = copy(other)
}
