package exactcmp.spark

import scala.util.Try

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateExpression, AggregateFunction, Average}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.Origin
import org.apache.spark.sql.types._

/**
 * The statement, or the part of a query, that a node's own casts are for.
 *
 * @param stores whether the target's type is a declared one, so that rounding to a decimal is meant
 */
private case class Purpose(name: String, origin: Origin, stores: Boolean)

/**
 * Guards each cast that Spark added and that can lose a value, unless it is arithmetic's, and tells
 * `report` of it. It runs after `Rewriter`, which has removed such casts from comparisons of numbers.
 */
private class Conversions(report: Finding => Unit, written: LocalRelation => Option[Seq[Seq[Expression]]]) {
  import Conversions._

  def apply(plan: LogicalPlan, outer: Purpose, readers: Map[ExprId, Expression] = Map.empty): LogicalPlan = {
    val purpose = purposeOf(plan).getOrElse(outer)
    // Spark moves a window function's arguments, with their casts, into a projection further down.
    val below = readers ++ plan.expressions.flatMap(_.collect { case window: WindowExpression =>
      window.windowFunction.flatMap(reader => reader.children.collect { case it: Attribute => it.exprId -> reader })
    }).flatten
    val inner = if (plan.isInstanceOf[Project] && !purpose.stores) Query else purpose
    val node = new Node(plan, purpose, readers)
    val exact = if (plan.isInstanceOf[AsOfJoin]) plan else Plans.mapExpressions(plan)(node.guarded(_, None))
    exact.mapChildren(apply(_, inner, below))
  }

  private class Node(plan: LogicalPlan, purpose: Purpose, readers: Map[ExprId, Expression]) {
    /** `reader` is the function that takes the expression's value, or None if the node itself does. */
    def guarded(expression: Expression, reader: Option[Expression]): Expression = expression match {
      case query: SubqueryExpression => query.withNewPlan(apply(query.plan, Query))
      case alias: Alias => alias.mapChildren(guarded(_, readers.get(alias.exprId)))
      case _ if Holders(expression.nodeName) => expression.mapChildren(guarded(_, None))
      case _: Greatest | _: Least if Coercion.isNumber(expression.dataType) => extreme(expression)
      // PIVOT puts this between an aggregate and its argument's cast.
      case If(test, value, none @ Cast(Literal(null, _), _, _, _)) if reader.exists(_.isInstanceOf[AggregateFunction]) =>
        expression.withNewChildren(Seq(guarded(test, Some(expression)), guarded(value, reader), none))
      case cast: Cast =>
        val value = guarded(cast.child, reader)
        converter(cast, reader) match {
          case Some(converter) if Coercion.isNumber(cast.dataType) => Lossless(value, converter)
          case found => cast.withNewChildren(Seq(found.fold(value)(LosslessMembers(value, _))))
        }
      case _ => inside(expression)
    }

    private def inside(expression: Expression): Expression = expression.mapChildren(guarded(_, Some(expression)))

    /** Spark's own function chooses among the arguments of each type, and ours among the types. */
    private def extreme(function: Expression): Expression = {
      val converters = function.children.map {
        case cast: Cast => converter(cast, Some(function))
        case _ => None
      }
      if (converters.forall(_.isEmpty)) inside(function)
      else {
        val arguments = function.children.zip(converters).map {
          case (cast: Cast, Some(converter)) => guarded(cast.child, Some(function)) -> converter
          case (safe, _) => guarded(safe, Some(function)) -> converters.flatten.head
        }
        val isGreatest = function.isInstanceOf[Greatest]
        val groups = arguments.map(_._1.dataType).distinct.map(it => arguments.filter(_._1.dataType == it))
        val best = groups.map(_.map(_._1)).map {
          case Seq(single) => single
          case several => if (isGreatest) Greatest(several) else Least(several)
        }
        LosslessExtreme(if (isGreatest) 1 else -1, best, groups.map(_.head._2))
      }
    }

    /** The converter that must replace the cast, if any must. */
    private def converter(cast: Cast, reader: Option[Expression]): Option[Converter] = {
      val (value, to) = (cast.child, cast.dataType)
      val isInserted = cast.getTagValue(Cast.BY_TABLE_INSERTION).nonEmpty
      val setOperation = plan.getTagValue(SetOperations.Restores)
      val function = reader.filterNot(_ => isInserted)
      def isByUser = Coercion.Implicit.unapply(cast).isEmpty ||
        function.fold(!isInserted && setOperation.isEmpty && plan.isInstanceOf[Project] && Version.isByUser(plan)) {
          it => Coercion.uncast(cast, it.origin).eq(cast) && Coercion.isNumber(value.dataType)
        }
      val guardedType = if (isInserted || (function.isEmpty && purpose.stores)) floatsOf(value.dataType, to) else to
      lazy val sources = definitions(Coercion.uncast(value, cast.origin), plan.children)
      if (!Coercion.canRound(value.dataType, guardedType) || value.isInstanceOf[LosslessMembers] || isByUser ||
          function.exists(computes) || sources.forall(isHarmless(_, guardedType))) None
      else {
        val name = if (isInserted && purpose == Query) "INSERT" else purpose.name
        val origin = function.fold(purpose.origin)(_.origin)
        val operand = Some(sources).collect { case Seq(single) => Finding.sql(single) }
        // A column of a UNION or an INSERT has its alias for a name, and a set operation's has none.
        val toCast = if (function.isEmpty && !sources.forall(_.foldable)) Some(selectedAs(value)) else operand
        val place = function.fold(name)(textOf)
        def text = if (function.isEmpty) s"${operand.getOrElse(Finding.sql(value))} in $name" else place
        // A set operation has been reported as a comparison.
        if (setOperation.isEmpty) {
          val operation = function.fold(name)(Finding.operationOf)
          report(new Finding(operation, text, Seq(value.dataType, to), origin, Finding.Guarded))
        }
        Some(new Converter(guardedType, place, if (setOperation.isEmpty) toCast else Some("...")))
      }
    }

    /** What the select list directly below has for this column, as SQL. */
    private def selectedAs(value: Expression): String = Finding.sql(value match {
      case column: Attribute =>
        val listed = plan.children.flatMap(_.expressions)
        listed.collectFirst { case it: Alias if it.exprId == column.exprId => it.child }.getOrElse(value)
      case _ => value
    })
  }

  /** The constants or quotients that the queries below have in this column, or else the expression. */
  private def definitions(expression: Expression, inputs: Seq[LogicalPlan]): Seq[Expression] = {
    def listed(item: Expression, input: LogicalPlan) = item match {
      case Alias(child, _) => definitions(Coercion.uncast(child, child.origin), Seq(input))
      case column => definitions(column, Seq(input))
    }
    def of(plan: LogicalPlan, at: Int): Seq[Expression] = plan match {
      case Project(list, input) => listed(list(at), input)
      case groups: Aggregate => listed(groups.aggregateExpressions(at), groups.child)
      case _: GlobalLimit | _: LocalLimit | _: Sort | _: Filter => plan.children.flatMap(of(_, at))
      case _: Union | _: Distinct | _: SubqueryAlias => plan.children.flatMap(of(_, at))
      case table: LocalRelation => written(table).fold[Seq[Expression]](Seq(table.output(at)))(_.map(_(at)))
      case _ => Seq(plan.output(at))
    }
    expression match {
      case column: Attribute =>
        val found = inputs.find(_.outputSet.contains(column)).toSeq
          .flatMap(plan => of(plan, plan.output.indexWhere(_.exprId == column.exprId)))
        if (found.nonEmpty && found.forall(it => it.foldable || isQuotient(it))) found else Seq(expression)
      case _ => Seq(expression)
    }
  }
}

private object Conversions {
  val Query: Purpose = Purpose("SELECT", Origin(), stores = true)

  /** Expressions that only hand a value to their statement. Some are not in every version of Spark. */
  private val Holders = Set("Assignment", "CheckOverflowInTableInsert", "DefaultValueExpression", "Keep")

  private val Statements = Map(
    "UpdateTable" -> "UPDATE", "MergeIntoTable" -> "MERGE", "MergeRows" -> "MERGE",
    "SetVariable" -> "SET VAR", "CreateVariable" -> "DECLARE")

  private def purposeOf(plan: LogicalPlan): Option[Purpose] = {
    def merging(name: String) = Some(Purpose(name, plan.origin, stores = false))
    plan.getTagValue(SetOperations.Restores).flatMap(merging).orElse(plan match {
      case _ if plan.nodeName.startsWith("Union") => merging("UNION")
      case _ if plan.nodeName == "ResolvedInlineTable" => merging("VALUES")
      case _: Intersect => merging("INTERSECT")
      case _: Except => merging("EXCEPT")
      case _: Expand => merging("UNPIVOT")
      case _ if Statements.contains(plan.nodeName) =>
        Some(Purpose(Statements(plan.nodeName), plan.origin, stores = true))
      case write: RowLevelWrite => Some(Purpose(write.operation.command.toString, plan.origin, stores = true))
      case _: Command => Some(Purpose("INSERT", plan.origin, stores = true))
      case _ => None
    })
  }

  /**
   * Whether the function casts its arguments in order to compute with them, or to compare numbers.
   * Those that compute declare the types that they take. So do the functions of arrays and maps,
   * `lead`, `lag` and `nanvl`, but these hand a value on.
   */
  private def computes(function: Expression): Boolean = function match {
    case _: AggregateFunction | _: SpecifiedWindowFrame | _: InSubquery | _: ScalaUDF => true
    case _: OffsetWindowFunction | _: NaNvl => false
    case _: ExpectsInputTypes | _: In => !function.children.map(_.dataType).exists {
      case _: ArrayType | _: MapType | _: StructType => true
      case _ => false
    }
    case _ => false
  }

  /** Such a decimal has been rounded already, by the user's own arithmetic. */
  private def isQuotient(value: Expression): Boolean = value match {
    case aggregate: AggregateExpression => aggregate.aggregateFunction.isInstanceOf[Average]
    case _ => value.isInstanceOf[Divide]
  }

  /** Whether it is a literal with a fraction, a quotient, or a constant that the type holds. */
  private def isHarmless(value: Expression, to: DataType): Boolean = (value, to) match {
    case (CreateArray(members, _), ArrayType(member, _)) =>
      members.forall(it => isHarmless(Coercion.uncast(it, value.origin), member))
    case _ => Coercion.isFraction(value) || isQuotient(value) || Operand(value).constant.exists { constant =>
      Try(new Converter(to, "", None).check(constant, value.dataType)).isSuccess
    }
  }

  /** `to` where it has a float, and `from` elsewhere. */
  private def floatsOf(from: DataType, to: DataType): DataType = (from, to) match {
    case (a: ArrayType, b: ArrayType) => ArrayType(floatsOf(a.elementType, b.elementType))
    case (a: MapType, b: MapType) => MapType(floatsOf(a.keyType, b.keyType), floatsOf(a.valueType, b.valueType))
    case (a: StructType, b: StructType) =>
      StructType(a.zip(b).map { case (x, y) => y.copy(dataType = floatsOf(x.dataType, y.dataType)) })
    case _ => if (Coercion.isFloat(to)) to else from
  }

  private def textOf(function: Expression): String = {
    val text = Origins.text(function.origin).fold(Finding.sql(function))(_.toString.replaceAll("\\s+", " "))
    if (text.length <= 200) text else text.take(200) + "..."
  }
}
