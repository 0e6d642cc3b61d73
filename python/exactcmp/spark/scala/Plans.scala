package exactcmp.spark

import org.apache.spark.sql.catalyst.expressions.{BoundReference, Cast, Expression, NamedExpression}
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.catalyst.plans.logical.{Aggregate, LogicalPlan}

private object Plans {
  /**
   * Rewrites each of a node's own expressions.
   *
   * Spark takes `id = x` and `double(id) = x` for one expression, so a query may select the one and
   * group by the other. Both are then rewritten as the grouping is, so that they still match.
   */
  def mapExpressions(node: LogicalPlan)(rewrite: Expression => Expression): LogicalPlan = node match {
    case aggregate: Aggregate if aggregate.groupingExpressions.exists(hasCast) =>
      val groups = aggregate.groupingExpressions.filter(it => hasCast(it) && !it.foldable)
      def marked(expression: Expression): Expression = groups.indexWhere(_.semanticEquals(expression)) match {
        case _ if expression.isInstanceOf[AggregateExpression] => expression
        case index if index >= 0 && !expression.isInstanceOf[NamedExpression] =>
          BoundReference(index, expression.dataType, expression.nullable)
        case _ => expression.mapChildren(marked)
      }
      // Spark's transforms keep a tree that equals its replacement, so this takes two steps.
      node.mapExpressions { expression =>
        rewrite(marked(expression).transformUp { case mark: BoundReference => groups(mark.ordinal) })
      }
    case _ => node.mapExpressions(rewrite)
  }

  private def hasCast(expression: Expression): Boolean = expression.exists(_.isInstanceOf[Cast])
}
