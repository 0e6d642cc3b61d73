package exactcmp.spark

import java.util.Locale

import scala.collection.mutable

import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, ExprId, Expression}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Project, SetOperation}

/**
 * Makes INTERSECT and EXCEPT exact. Both sides get an extra column with the exact key of each
 * column that can round, and a projection drops those keys from the result.
 */
private class SetOperations(report: Finding => Unit) {
  /** For each rounded column of a rewritten operation, the key of its value before the rounding. */
  private val keys = mutable.Map.empty[ExprId, Attribute]

  private class Side(plan: LogicalPlan) {
    val (columns, input) = Coercion.columns(plan)

    /** In a chain such as `a EXCEPT b EXCEPT c`, the first result's keys serve the second. */
    def earlierKey(operand: Operand): Option[Attribute] = (operand.value, input) match {
      case (column: Attribute, Project(_, operation: SetOperation)) =>
        keys.get(column.exprId).filter(operation.outputSet.contains)
      case _ => None
    }

    def withKeys(operands: Seq[Operand], keyed: Seq[Int]): LogicalPlan = {
      val values = columns.indices.map { index =>
        val value = operands(index).value
        if (keyed.contains(index) && value.isInstanceOf[NearestFloat]) value else columns(index)
      }
      val added = keyed.map(operands).map(each => earlierKey(each).getOrElse[Expression](each.key))
      val source = input match {
        case Project(list, operation) => Project(list ++ operands.flatMap(earlierKey), operation)
        case _ => input
      }
      Project((values ++ added).map(Alias(_, "key")()), source)
    }
  }

  def apply(node: SetOperation, outer: Scope): LogicalPlan = {
    val (left, right) = (new Side(node.left), new Side(node.right))
    val scope = outer.reading(Seq(left.input, right.input))
    val pairs = left.columns.lazyZip(right.columns).map(new Pair(_, _, scope, node.origin))
    val keyed = pairs.indices.filter { index =>
      val pair = pairs(index)
      def wasRounded = left.earlierKey(pair.left).orElse(right.earlierKey(pair.right)).nonEmpty
      pair.rounds || (pair.isOfNumbers && wasRounded)
    }
    if (keyed.isEmpty) node
    else {
      val word = node.nodeName.toUpperCase(Locale.ROOT)
      pairs.filter(_.rounds).foreach(pair => report(Finding.of(word, pair)))
      val exact = node.withNewChildren(
        Seq(left.withKeys(pairs.map(_.left), keyed), right.withKeys(pairs.map(_.right), keyed)))
      keys ++= keyed.map(node.output(_).exprId).zip(exact.output.drop(pairs.length))
      val restored = node.output.lazyZip(exact.output).map { (was, now) =>
        Alias(now, was.name)(was.exprId, was.qualifier, Some(was.metadata))
      }
      Project(restored, exact)
    }
  }
}
