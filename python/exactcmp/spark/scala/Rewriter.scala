package exactcmp.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical._

/** Makes the comparisons of an analyzed plan exact, and tells `report` of each that would have rounded. */
private class Rewriter(report: Finding => Unit) {
  def apply(plan: LogicalPlan): LogicalPlan = plan.transformUp {
    case node: SetOperation => SetOperations(node, report)
    case node =>
      val exact = Plans.mapExpressions(node) { root =>
        // An as-of join keeps copies of its condition's operands, which must agree with the
        // condition. So it is reported but not rewritten.
        if (node.isInstanceOf[AsOfJoin]) root.transformDown { case test: BinaryComparison => leaveAlone(test) }
        else root.transformDown(comparison(new Comparisons(node), Version.sharedArguments(root)))
      }
      exact.transformExpressionsUp { case query: SubqueryExpression => query.withNewPlan(apply(query.plan)) }
  }

  private def comparison(
      exact: Comparisons,
      shared: PartialFunction[Expression, Expression]): PartialFunction[Expression, Expression] = {
    case test @ (_: BinaryComparison | _: In) if Coercion.readsString(test.children) => leaveAlone(test)
    case test: BinaryComparison if isCoerced(test) =>
      val pair = new Pair(test.left, test.right, test.origin, shared)
      if (!pair.rounds) test
      else {
        report(Finding.of(test.symbol, pair))
        exact.compare(test.symbol, pair.left, pair.right)
      }
    case test: In if isCoerced(test) =>
      val pairs = test.list.map(new Pair(test.value, _, test.origin, shared))
      pairs.find(_.rounds).fold[Expression](test) { pair =>
        report(Finding.of("IN", pair))
        exact.among(pairs)
      }
    case test: InSubquery => inSubquery(test)
  }

  private def isCoerced(test: Expression): Boolean = test.children.exists {
    case Coercion.Implicit(_) => true
    case _ => false
  }

  /** Keeps a comparison that cannot be rewritten, and reports it if one of its casts can round. */
  private def leaveAlone(test: Expression): Expression = {
    test.children.collectFirst {
      case cast @ Coercion.Implicit(child)
          if !child.foldable && Coercion.canRound(child.dataType, cast.dataType) =>
        Finding.staying(test)
    }.foreach(report)
    test
  }

  /**
   * Rewrites `IN (subquery)` to compare one exact key for each column that Spark would round. NOT IN
   * then keeps its hash join, and its meaning for nulls.
   */
  private def inSubquery(test: InSubquery): Expression = {
    val (columns, input) = Coercion.columns(test.query.plan)
    val pairs = test.values.zip(columns).map { case (a, b) => new Pair(a, b, test.origin) }
    // A cast that stayed in the subquery would be taken for a conversion, and guarded.
    val isKeyed = pairs.zip(columns).map { case (pair, column) =>
      pair.rounds || (pair.isOfNumbers && Coercion.canRound(pair.writtenRight.dataType, column.dataType))
    }
    if (!isKeyed.contains(true)) test
    else {
      pairs.filter(_.rounds).foreach(pair => report(Finding.of("IN", pair)))
      val (sought, listed) = pairs.indices.map { at =>
        if (isKeyed(at)) (pairs(at).left.key, pairs(at).right.key) else (test.values(at), columns(at))
      }.unzip
      InSubquery(sought, test.query.withNewPlan(Project(listed.map(Alias(_, "key")()), input)))
    }
  }
}
