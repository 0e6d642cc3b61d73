package exactcmp.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Project}
import org.apache.spark.sql.catalyst.trees.Origin
import org.apache.spark.sql.types._

/** Recognises the casts that Spark's analyzer adds, and knows which of them round. */
private object Coercion {
  /**
   * Matches a cast that Spark added: one not written as CAST, nor as a function like `double(id)`.
   */
  object Implicit {
    def unapply(cast: Cast): Option[Expression] =
      if (cast.getTagValue(Cast.USER_SPECIFIED_CAST).nonEmpty) None
      else Some(cast.child).filterNot(_ => Origins.isCastFunction(cast.origin))
  }

  def isNumber(dataType: DataType): Boolean = dataType.isInstanceOf[NumericType]
  def isFloat(dataType: DataType): Boolean = dataType == FloatType || dataType == DoubleType

  /** Whether it is a literal with a point or an exponent. `0.1f` counts as a cast to FLOAT. */
  def isFraction(expression: Expression): Boolean = expression match {
    case Literal(_, decimal: DecimalType) => decimal.scale > 0
    case Literal(_, dataType) => dataType == DoubleType
    case _: UnaryMinus | _: UnaryPositive => expression.children.forall(isFraction)
    case _ => false
  }

  /** Whether Spark reads one of the operands from a string. */
  def readsString(operands: Seq[Expression]): Boolean = operands.exists {
    case Implicit(child) => child.dataType.isInstanceOf[StringType]
    case _ => false
  }

  /** The expression without the casts that Spark added to it for the comparison at `origin`. */
  def uncast(expression: Expression, origin: Origin): Expression = expression match {
    case _ if expression.origin != origin && Version.isCallByName(expression.origin) => expression
    case Implicit(child) if isNumber(child.dataType) => uncast(child, origin)
    case _ => expression
  }

  /**
   * The columns of a subquery, or of one side of a set operation, and the plan that they read.
   * Spark casts such columns in a projection of its own. If `plan` is one, the columns are its
   * expressions, casts included.
   */
  def columns(plan: LogicalPlan): (Seq[Expression], LogicalPlan) = plan match {
    case Project(list, input) if !Version.isByUser(plan) =>
      val found = list.collect {
        case column: Attribute => column
        case Alias(cast @ Implicit(_: Attribute), _) => cast
      }
      if (found.length == list.length) (found, input) else (plan.output, plan)
    case _ => (plan.output, plan)
  }

  /** The most digits that an integer or decimal type has before the point, and after it. */
  private def digits(dataType: DataType): Option[(Int, Int)] = dataType match {
    case ByteType => Some((3, 0))
    case ShortType => Some((5, 0))
    case IntegerType => Some((10, 0))
    case LongType => Some((19, 0))
    case decimal: DecimalType => Some((decimal.precision - decimal.scale, decimal.scale))
    case _ => None
  }

  /** Whether `to` is a decimal with too few digits before the point, as Spark 3.5 may choose. */
  def canOverflow(from: DataType, to: DataType): Boolean = to match {
    case decimal: DecimalType => digits(from).exists(_._1 > decimal.precision - decimal.scale)
    case _ => false
  }

  /**
   * Whether a cast can lose a value. A double prints as any number of up to 15 digits that it was
   * rounded from, and a float32 as any of up to 6. A float32 also holds all integers of 7 digits.
   */
  def canRound(from: DataType, to: DataType): Boolean = (from, to) match {
    case (a: ArrayType, b: ArrayType) => canRound(a.elementType, b.elementType)
    case (a: MapType, b: MapType) =>
      canRound(a.keyType, b.keyType) || canRound(a.valueType, b.valueType)
    case (a: StructType, b: StructType) =>
      a.fields.zip(b.fields).exists { case (x, y) => canRound(x.dataType, y.dataType) }
    case _ => digits(from).exists { case (whole, places) =>
      to match {
        case DoubleType => whole + places > Printed.SureDigits
        case FloatType => whole + places > (if (places == 0) 7 else 6)
        case decimal: DecimalType => canOverflow(from, to) || places > decimal.scale
        case _ => false
      }
    }
  }
}
