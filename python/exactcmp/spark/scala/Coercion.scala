package exactcmp.spark

import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, Cast, Expression}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Project}
import org.apache.spark.sql.catalyst.trees.Origin
import org.apache.spark.sql.types._

/** Recognises the casts that Spark's analyzer adds, and knows which of them round. */
private object Coercion {
  /**
   * Matches a cast that Spark added: one not written as CAST, nor as a function like `double(id)`.
   */
  object Implicit {
    def unapply(cast: Cast): Option[Expression] = Option.when(
      cast.getTagValue(Cast.USER_SPECIFIED_CAST).isEmpty && !Origins.isCastFunction(cast.origin)
    )(cast.child)
  }

  def isNumber(dataType: DataType): Boolean = dataType.isInstanceOf[NumericType]
  def isFloat(dataType: DataType): Boolean = dataType == FloatType || dataType == DoubleType

  /** The expression without the casts that Spark added to it for the comparison at `origin`. */
  def uncast(expression: Expression, origin: Origin): Expression = expression match {
    case _ if expression.origin != origin && Origins.isCallByName(expression.origin) => expression
    case Implicit(child) if isNumber(child.dataType) => uncast(child, origin)
    case _ => expression
  }

  /**
   * The columns of a subquery, or of one side of a set operation, and the plan that they read.
   * Spark casts such columns in a projection of its own. If `plan` is one, the columns are its
   * expressions, casts included.
   */
  def columns(plan: LogicalPlan): (Seq[Expression], LogicalPlan) = plan match {
    // A projection that the user made, as with `DataFrame.to(schema)`, has a tag. Spark's has none.
    case Project(list, input) if plan.isTagsEmpty =>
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

  /** Whether a cast can change a value: `to` is sure of fewer digits than `from` may have. */
  def canRound(from: DataType, to: DataType): Boolean = (from, to) match {
    case (a: ArrayType, b: ArrayType) => canRound(a.elementType, b.elementType)
    case (a: MapType, b: MapType) => canRound(a.keyType, b.keyType)
    case (a: StructType, b: StructType) =>
      a.fields.zip(b.fields).exists { case (x, y) => canRound(x.dataType, y.dataType) }
    case _ =>
      val room = to match {
        case FloatType => Some((7, 0))
        case DoubleType => Some((Numbers.SureDigits, 0))
        case _ => digits(to)
      }
      digits(from).zip(room).exists { case (need, have) => need._1 > have._1 || need._2 > have._2 }
  }
}
