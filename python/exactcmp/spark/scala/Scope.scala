package exactcmp.spark

import scala.util.Try

import org.apache.spark.sql.catalyst.analysis.UnresolvedInlineTable
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.internal.SQLConf

/**
 * What an expression can refer to. It traces a column back through subqueries and CTEs, so that a
 * literal is recognised wherever it was written.
 *
 * @param inputs the plans whose columns are in reach, those of outer queries last
 * @param shared the first arguments of BETWEEN and NULLIF, which Spark evaluates once
 */
private case class Scope(
    inputs: Seq[LogicalPlan],
    ctes: Map[Long, LogicalPlan],
    shared: Map[CommonExpressionId, Expression] = Map.empty) {

  def reading(plans: Seq[LogicalPlan]): Scope = copy(inputs = plans ++ inputs)

  def inside(node: LogicalPlan): Scope = {
    val definitions = node.expressions.flatMap(_.collect {
      case definition: CommonExpressionDef => definition.id -> definition.child
    })
    reading(node.children).copy(shared = definitions.toMap)
  }

  /**
   * Replaces a reference to a `shared` argument by the argument, if that is a constant or literal.
   */
  def revealed(expression: Expression): Expression = expression match {
    case reference: CommonExpressionRef =>
      shared.get(reference.id)
        .filter(value => value.foldable || (Operand(value).isRepeatable && isLiteral(value)))
        .getOrElse(reference)
    case _ => expression
  }

  /** Whether every value comes from literals alone, with no cast by the user. */
  def isLiteral(expression: Expression): Boolean = expression match {
    case _: Literal => true
    case Coercion.Implicit(child) => isLiteral(child)
    case Alias(child, _) => isLiteral(child)
    case _: BinaryArithmetic | _: UnaryMinus | _: UnaryPositive | _: Abs | _: Coalesce |
        _: Greatest | _: Least =>
      expression.children.forall(isLiteral)
    case CaseWhen(branches, otherwise) => (branches.map(_._2) ++ otherwise).forall(isLiteral)
    case If(_, yes, no) => isLiteral(yes) && isLiteral(no)
    case function: RuntimeReplaceable => isLiteral(function.replacement)
    case With(child, _) => isLiteral(child)
    case reference: CommonExpressionRef => shared.get(reference.id).exists(isLiteral)
    case query: ScalarSubquery => holdsLiterals(query.plan, 0)
    case OuterReference(column) => isLiteral(column)
    case column: Attribute =>
      inputs.find(_.outputSet.contains(column)).exists { plan =>
        holdsLiterals(plan, plan.output.indexWhere(_.exprId == column.exprId))
      }
    case _ => false
  }

  private def holdsLiterals(plan: LogicalPlan, index: Int): Boolean = {
    def within = Scope(Nil, ctes).inside(plan)
    plan match {
      case project: Project => within.isLiteral(project.projectList(index))
      case aggregate: Aggregate => within.isLiteral(aggregate.aggregateExpressions(index))
      case _: Union | _: UnionLoop => plan.children.forall(holdsLiterals(_, index))
      case reference: CTERelationRef =>
        ctes.get(reference.cteId).exists(copy(ctes = ctes - reference.cteId).holdsLiterals(_, index))
      case table: LocalRelation => written(table).exists(_.forall(row => isLiteral(row(index))))
      case _ => within.isLiteral(plan.output(index))
    }
  }

  /** The rows of a VALUES clause. Spark has evaluated them, so only the text shows their casts. */
  private def written(table: LocalRelation): Option[Seq[Seq[Expression]]] = {
    val unevaluated = SQLConf.get.clone()
    unevaluated.setConf(SQLConf.EAGER_EVAL_OF_UNRESOLVED_INLINE_TABLE_ENABLED, false)
    for {
      text <- Origins.text(table.origin).map(_.toString)
      parsed <- Try(SQLConf.withExistingConf(unevaluated)(CatalystSqlParser.parsePlan(text))).toOption
      rows <- parsed.collectFirst { case values: UnresolvedInlineTable => values.rows }
      if rows.length == table.data.length && rows.forall(_.length == table.output.length)
    } yield rows
  }
}
