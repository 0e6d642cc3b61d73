package exactcmp.spark

import org.apache.spark.sql.catalyst.expressions.{BinaryComparison, Expression}
import org.apache.spark.sql.catalyst.trees.Origin
import org.apache.spark.sql.catalyst.util.toPrettySQL
import org.apache.spark.sql.types.DataType

/** A comparison or a conversion that can round. */
private class Finding(val operation: String, sql: => String, val types: Seq[DataType], val origin: Origin,
    val remedy: String) {
  lazy val text: String = sql
}

private object Finding {
  // What an exact session does about a finding.
  val Rewritten = "rewritten"
  val Guarded = "guarded"
  val Stays = "stays"

  def of(operation: String, pair: Pair): Finding =
    between(operation, Seq(pair.writtenLeft, pair.writtenRight), pair.origin, Rewritten, pair.shared)

  def staying(test: Expression): Finding = {
    val sides = test.children.take(2).map {
      case Coercion.Implicit(child) => child
      case side => side
    }
    between(operationOf(test), sides, test.origin, Stays, Map.empty)
  }

  def operationOf(expression: Expression): String = expression match {
    case comparison: BinaryComparison => comparison.symbol
    case _ => Map("casewhen" -> "CASE", "in" -> "IN").getOrElse(expression.prettyName, expression.prettyName)
  }

  /** The expression as SQL, without the casts that Spark added and the steps of a rewrite. */
  def sql(expression: Expression): String = toPrettySQL(expression.transformUp {
    case Coercion.Implicit(child) => child
    case OfKey(column, _) => column
  })

  private def between(operation: String, sides: Seq[Expression], origin: Origin, remedy: String,
      shared: PartialFunction[Expression, Expression]): Finding = {
    def text = sides.map(side => sql(side.transformUp(shared))).mkString(s" $operation ")
    new Finding(operation, text, sides.map(_.dataType), origin, remedy)
  }
}
