package exactcmp.spark

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Project}
import org.apache.spark.sql.types.{DataType, DoubleType}

/** Fails if a row comes to need its value. */
case class Refused(message: String, dataType: DataType) extends LeafExpression with CodegenFallback {
  override def nullable: Boolean = true
  override def eval(input: InternalRow): Any = throw new ArithmeticException(message)
}

/**
 * A DataFrame's `replace` and `fillna` make a double of each number before there is a plan. From
 * 2^53 up, the integer that was given is then unknown. So a row that such a number would match or
 * fill is an error. Both are recognised by the shape of the column that they select.
 */
private object Substitutions {
  private object Large {
    def unapply(value: Expression): Option[Double] = value match {
      case cast: Cast => unapply(cast.child)
      case Literal(number: Double, _) => Some(number).filter(it => Math.abs(it) >= Numbers.TwoTo53 && !it.isInfinite)
      case _ => None
    }
  }

  def apply(plan: LogicalPlan, report: Finding => Unit): LogicalPlan = plan.transformUpWithSubqueries {
    case project: Project => project.mapExpressions {
      case alias: Alias if Origins.text(alias.origin).isEmpty => alias.mapChildren(guarded(_, alias.name, report))
      case other => other
    }
  }

  private def guarded(selected: Expression, name: String, report: Finding => Unit): Expression = {
    def isOwn(column: Attribute) = column.name == name && Coercion.canRound(column.dataType, DoubleType)
    def refused(method: String, number: Double, cure: String) = {
      val types = Seq(selected.dataType, DoubleType)
      report(new Finding(method, s"$method of $name", types, selected.origin, Finding.Guarded))
      val digits = Printed.finite(number).map(_.toPlainString).mkString
      Refused(s"exactcmp: $method has rounded a number for $name to the double $digits. Write $cure", selected.dataType)
    }
    val when = s"F.when(F.col('$name') == old, new).otherwise(F.col('$name'))"
    selected match {
      case Coalesce(Seq(column: Attribute, Large(number))) if isOwn(column) =>
        Coalesce(Seq(column, refused("fillna", number, s"fillna({'$name': value})")))
      case CaseWhen(branches, Some(column: Attribute)) if isOwn(column) => CaseWhen(branches.map {
        case (EqualTo(cast: Cast, key @ Large(number)), Coercion.Implicit(_: Literal)) =>
          // The product is Spark's own comparison, in a form that is not made exact.
          EqualTo(Multiply(cast, Literal(1.0)), key) -> refused("replace", number, when)
        case (test, Coercion.Implicit(Large(number))) => test -> refused("replace", number, when)
        case other => other
      }, column)
      case _ => selected
    }
  }
}
