package exactcmp.spark

import java.util.Locale

import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, Cast, Expression}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Project, SetOperation}
import org.apache.spark.sql.catalyst.trees.TreeNodeTag

/**
 * Makes INTERSECT and EXCEPT exact. Each column that can round is replaced by its exact key on both
 * sides. A projection turns the resulting keys back into the left side's values, and casts them to
 * the type that Spark chose.
 */
private object SetOperations {
  /** Marks that projection, with the operation's name. */
  val Restores: TreeNodeTag[String] = TreeNodeTag("exactcmp.restores")

  def apply(node: SetOperation, report: Finding => Unit): LogicalPlan = {
    val ((lefts, leftInput), (rights, rightInput)) = (columns(node.left), columns(node.right))
    val pairs = lefts.zip(rights).map { case (a, b) => new Pair(a, b, node.origin) }
    if (!pairs.exists(_.rounds)) node
    else {
      val word = node.nodeName.toUpperCase(Locale.ROOT)
      pairs.filter(_.rounds).foreach(pair => report(Finding.of(word, pair)))
      def keyed(plain: Seq[Expression], side: Pair => Operand, input: LogicalPlan) = {
        val list = pairs.zip(plain).map { case (pair, column) => if (pair.rounds) side(pair).key else column }
        Project(list.map(Alias(_, "key")()), input)
      }
      val exact = node.withNewChildren(Seq(keyed(lefts, _.left, leftInput), keyed(rights, _.right, rightInput)))
      val list = node.output.zip(exact.output).zip(pairs).map { case ((was, now), pair) =>
        val value = if (pair.rounds) Cast(OfKey(now, pair.left.dataType), was.dataType) else now
        Alias(value, was.name)(was.exprId, was.qualifier, Some(was.metadata))
      }
      val restored = Project(list, exact)
      restored.copyTagsFrom(node)
      restored.setTagValue(Restores, word)
      restored
    }
  }

  /** In a chain such as `a EXCEPT b EXCEPT c`, the second operation takes the first's values uncast. */
  private def columns(side: LogicalPlan): (Seq[Expression], LogicalPlan) = {
    def restores(plan: LogicalPlan) = plan.getTagValue(Restores).nonEmpty
    (if (restores(side)) (side.output, side) else Coercion.columns(side)) match {
      case (list, first @ Project(restored, input)) if restores(first) =>
        val values = restored.collect { case it: Alias => it.exprId -> it.child }.toMap
        (list.map(_.transformUp { case column: Attribute => values(column.exprId) }), input)
      case found => found
    }
  }
}
