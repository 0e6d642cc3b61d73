package exactcmp.spark

import org.apache.spark.sql.catalyst.expressions.{BinaryComparison, Expression}
import org.apache.spark.sql.catalyst.trees.Origin

/**
 * A comparison that can round. `stays` means that the extension cannot rewrite it, so that it can
 * round in an exact session too.
 */
private case class Finding(operation: String, sides: Seq[Expression], origin: Origin, stays: Boolean)

private object Finding {
  def of(operation: String, pair: Pair): Finding =
    Finding(operation, Seq(pair.writtenLeft, pair.writtenRight), pair.origin, stays = false)

  def staying(test: Expression): Finding = {
    val operation = test match {
      case comparison: BinaryComparison => comparison.symbol
      case _ => test.prettyName
    }
    val sides = test.children.take(2).map {
      case Coercion.Implicit(child) => child
      case side => side
    }
    Finding(operation, sides, test.origin, stays = true)
  }
}
