package exactcmp.spark

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreePattern.{CTE, JOIN, LATERAL_JOIN, OUTER_REFERENCE}

/** Makes one analyzed plan exact, and tells `report` of each comparison that would have rounded. */
private class Rewriter(report: Finding => Unit) {
  private val setOperations = new SetOperations(report)

  def apply(plan: LogicalPlan): LogicalPlan = {
    val ctes = plan.collectWithSubqueries { case cte: CTERelationDef => cte.id -> cte.child }
    rewrite(plan, Scope(Nil, ctes.toMap))
  }

  private def rewrite(plan: LogicalPlan, outer: Scope): LogicalPlan = plan.transformUp {
    case node: SetOperation => setOperations(node, outer)
    case node =>
      val scope = outer.inside(node)
      // An as-of join keeps copies of its condition's operands, which must agree with the
      // condition. So it is reported but not rewritten.
      val exact =
        if (node.isInstanceOf[AsOfJoin]) node.transformExpressionsDown(leaveAlone)
        else node.transformExpressionsDown(comparison(scope, Rewriter.mayJoin(node)))
      exact.transformExpressionsUp {
        case query: SubqueryExpression => query.withNewPlan(rewrite(query.plan, scope))
      }
  }

  private def comparison(scope: Scope, mayJoin: Boolean): PartialFunction[Expression, Expression] = {
    case test: BinaryComparison if isCoerced(test) =>
      val pair = new Pair(test.left, test.right, scope, test.origin)
      if (!pair.isOfNumbers) leaveAlone(test)
      else if (!pair.rounds) test
      else {
        report(Finding.of(test.symbol, pair))
        Comparisons.compare(test.symbol, pair.left, pair.right, mayJoin)
      }
    case test: In if isCoerced(test) =>
      val pairs = test.list.map(new Pair(test.value, _, scope, test.origin))
      if (!pairs.forall(_.isOfNumbers)) leaveAlone(test)
      else pairs.find(_.rounds).fold[Expression](test) { pair =>
        report(Finding.of("IN", pair))
        Comparisons.among(pairs, mayJoin)
      }
    case test: InSubquery => inSubquery(test, scope)
    case test @ (_: ArrayContains | _: ArrayPosition | _: ArrayRemove | _: ArraysOverlap |
        _: ArrayIntersect | _: ArrayExcept) =>
      leaveAlone(test)
  }

  private def isCoerced(test: Expression): Boolean = test.children.exists {
    case Coercion.Implicit(_) => true
    case _ => false
  }

  /** Keeps a comparison that cannot be rewritten, and reports it if one of its casts can round. */
  private val leaveAlone: PartialFunction[Expression, Expression] = { case test =>
    test.children.collectFirst {
      case cast @ Coercion.Implicit(child)
          if !child.foldable && Coercion.canRound(child.dataType, cast.dataType) =>
        Finding.staying(test)
    }.foreach(report)
    test
  }

  /**
   * Rewrites `IN (subquery)` to compare one exact key for each column that can round. NOT IN then
   * keeps its hash join, and its meaning for nulls.
   */
  private def inSubquery(test: InSubquery, scope: Scope): Expression = {
    val (columns, input) = Coercion.columns(test.query.plan)
    val both = scope.reading(Seq(input))
    val pairs = test.values.lazyZip(columns).map(new Pair(_, _, both, test.origin))
    if (!pairs.exists(_.rounds)) test
    else {
      pairs.filter(_.rounds).foreach(pair => report(Finding.of("IN", pair)))
      val (sought, listed) = pairs.lazyZip(test.values).lazyZip(columns).map { (pair, a, b) =>
        if (pair.rounds) (pair.left.key, pair.right.key) else (a, b)
      }.unzip
      InSubquery(sought, test.query.withNewPlan(Project(listed.map(Alias(_, "key")()), input)))
    }
  }
}

private object Rewriter {
  /** Whether Spark may take a join's keys from this node's condition. */
  def mayJoin(node: LogicalPlan): Boolean = node match {
    case _: Join | _: LateralJoin | _: Filter =>
      node.containsAnyPattern(JOIN, LATERAL_JOIN, CTE, OUTER_REFERENCE)
    case _ => false
  }
}
