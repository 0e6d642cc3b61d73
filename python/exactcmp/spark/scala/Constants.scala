package exactcmp.spark

import scala.collection.mutable
import scala.util.Try

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.analysis.UnresolvedInlineTable
import org.apache.spark.sql.catalyst.catalog.CatalogTable
import org.apache.spark.sql.catalyst.expressions.{Alias, Cast, Expression, Literal}
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/**
 * The constants that Spark evaluates before any extension sees them: the rows of VALUES, a column's
 * DEFAULT, and the arguments of EXECUTE IMMEDIATE. Each is analyzed again, from its text if need be.
 *
 * @param exact gives the exact form of a plan
 * @param evaluates false if the plan is only being checked, so that nothing may fail
 */
private class Constants(session: SparkSession, exact: (LogicalPlan, Purpose) => LogicalPlan, evaluates: Boolean) {
  private val cells = mutable.Map.empty[Seq[Any], Option[Seq[Seq[Expression]]]]

  def apply(plan: LogicalPlan): LogicalPlan = plan.transformUpWithSubqueries {
    case table: LocalRelation if text(table).exists(mayHaveRounded(table, _)) => values(table)
    // The optimizer evaluates a table with a cell such as `current_date`, and would hide our message.
    case table if table.nodeName == "ResolvedInlineTable" => table.mapExpressions { cell =>
      val purpose = Purpose("VALUES", table.origin, stores = false)
      exactValues(Seq(cell).filter(_.foldable), purpose).flatten.headOption.getOrElse(cell)
    }
    case command: Command =>
      declared(command).foreach(checkDefault(_, command))
      command
  }

  /** EXECUTE IMMEDIATE, not yet analyzed, with each argument that could round replaced by its value. */
  def withArguments(statement: LogicalPlan): LogicalPlan = statement.mapExpressions {
    case alias: Alias => alias.mapChildren(argument(_, statement))
    case unnamed => argument(unnamed, statement)
  }

  private def argument(written: Expression, statement: LogicalPlan): Expression =
    analyzed(Seq(written)).flatMap(it => exactValues(it.toSeq, Purpose("USING", statement.origin, stores = true)))
      .flatten.headOption.getOrElse(written)

  private def text(table: LocalRelation): Option[CharSequence] =
    Origins.text(table.origin).filter(Constants.Values.findPrefixOf(_).nonEmpty)

  /** Long lists of literals are common, and parsing them again would double a statement's time. */
  private def mayHaveRounded(table: LocalRelation, sql: CharSequence): Boolean =
    !Constants.OfLiterals.pattern.matcher(sql).matches || table.schema.zipWithIndex.exists { case (field, at) =>
      def reaches(limit: Double) = table.data.exists { row =>
        !row.isNullAt(at) && Math.abs(row.get(at, field.dataType).asInstanceOf[Number].doubleValue) >= limit
      }
      field.dataType match {
        case DoubleType => reaches(Math.pow(2, 53))
        case FloatType => reaches(Math.pow(2, 24))
        case _ => false
      }
    }

  /** The cells of a VALUES clause, before Spark gave each column one type. */
  def written(table: LocalRelation): Option[Seq[Seq[Expression]]] = {
    def stored(row: InternalRow) = row.toSeq(table.schema).zip(table.schema).map {
      case (value, field) => Literal(value, field.dataType)
    }
    def reparsed(sql: CharSequence) = for {
      parsed <- Try(SQLConf.withExistingConf(Version.keepingValues)(CatalystSqlParser.parsePlan(sql.toString))).toOption
      rows <- parsed.collectFirst { case values: UnresolvedInlineTable => values.rows }
      if rows.length == table.data.length && rows.forall(_.length == table.output.length)
    } yield {
      val found = analyzed(rows.flatten).zip(table.data.flatMap(stored))
      found.map { case (cell, value) => cell.getOrElse(value) }.grouped(table.output.length).toVector
    }
    def literals = table.data.map(stored(_).map {
      // An integer has no fraction, even in a column of decimals.
      case Literal(whole: Decimal, _) if whole.toJavaBigDecimal.stripTrailingZeros.scale <= 0 =>
        Literal(Decimal(whole.toJavaBigDecimal.setScale(0)), DecimalType(DecimalType.MAX_PRECISION, 0))
      case cell => cell
    })
    cells.getOrElseUpdate(table.output.map(_.exprId), text(table) match {
      case Some(sql) if !Constants.OfLiterals.pattern.matcher(sql).matches || mayHaveRounded(table, sql) => reparsed(sql)
      // Spark drops the text of a list that has the word DEFAULT, and keeps the names that it gave.
      case sql => if (sql.nonEmpty || table.output.forall(_.name.matches("col\\d+"))) Some(literals) else None
    })
  }

  private def values(table: LocalRelation): LogicalPlan = written(table).fold[LogicalPlan](table) { rows =>
    val converted = rows.flatMap(_.zip(table.schema).map { case (cell, field) => cast(cell, field.dataType) })
    val changed = exactValues(converted, Purpose("VALUES", table.origin, stores = false))
    if (changed.forall(_.isEmpty)) table
    else table.copy(data = changed.grouped(table.output.length).toVector.zip(table.data).map { case (now, was) =>
      InternalRow.fromSeq(now.zip(was.toSeq(table.schema)).map { case (exact, plain) => exact.fold(plain)(_.value) })
    })
  }

  /** The columns that a CREATE TABLE or an ALTER TABLE declares. */
  private def declared(part: Any): Seq[StructField] = part match {
    case create: V2CreateTablePlan => if (create.isInstanceOf[V2CreateTableAsSelectPlan]) Nil else create.tableSchema
    case command: Command if command.nodeName.matches("(Create|Alter).*Table.*|AlterTable.*") =>
      command.productIterator.toSeq.flatMap(declared)
    case table: CatalogTable => table.schema
    case field: StructField => Seq(field)
    case several: Seq[_] => several.flatMap(declared)
    case _ => Nil
  }

  /** The catalog keeps a default as text, which cannot be rewritten. So an inexact one is refused. */
  private def checkDefault(column: StructField, command: LogicalPlan): Unit = for {
    sql <- column.getCurrentDefaultValue()
    parsed <- Try(CatalystSqlParser.parseExpression(sql)).toOption
    default <- analyzed(Seq(parsed)).head.map(cast(_, column.dataType))
    value <- exactValues(Seq(default), Purpose("DEFAULT", command.origin, stores = true)).head
    if value != evaluated(default)
  } throw new ArithmeticException(
    s"exactcmp: DEFAULT $sql would round a number to compare it. Use exact_eq and its kin, or write a CAST")

  private def cast(value: Expression, to: DataType): Expression =
    if (value.dataType == to) value else Cast(value, to, Some(SQLConf.get.sessionLocalTimeZone))

  private def selected(expressions: Seq[Expression]): LogicalPlan =
    Project(expressions.map(Alias(_, "constant")()), OneRowRelation())

  /** None for an expression that is no constant on its own, such as the word DEFAULT. */
  private def analyzed(expressions: Seq[Expression]): Seq[Option[Expression]] = {
    val unresolved = expressions.filterNot(_.isInstanceOf[Literal])
    val plan = if (unresolved.isEmpty) None else Try(session.sessionState.analyzer.execute(selected(unresolved))).toOption
    val found = plan.map(_.expressions).filter(_.length == unresolved.length).iterator.flatten
    expressions.map {
      case literal: Literal => Some(literal)
      case _ if found.hasNext => found.next().children.headOption.filter(it => it.resolved && isConstant(it))
      case _ => None
    }
  }

  private def isConstant(expression: Expression): Boolean =
    Operand(expression).isRepeatable && expression.references.isEmpty

  /** The exact value of each constant that an exact session would rewrite or guard. */
  private def exactValues(constants: Seq[Expression], purpose: Purpose): Seq[Option[Literal]] = {
    val forms = exact(selected(constants), purpose).expressions.map(_.children.head)
    forms.zip(constants).map { case (form, plain) =>
      if (evaluates && !form.fastEquals(plain)) Some(evaluated(form)) else None
    }
  }

  /** The optimizer also evaluates what has no `eval` of its own, such as `nvl` and `current_date`. */
  private def evaluated(constant: Expression): Literal = {
    val row = LocalRelation(Nil, Seq(InternalRow.empty))
    val plan = session.sessionState.optimizer.execute(selected(Seq(constant)).withNewChildren(Seq(row)))
    val value = plan match {
      case table: LocalRelation => table.data.head.get(0, constant.dataType)
      case _ => plan.expressions.head.eval()
    }
    Literal(value, constant.dataType)
  }
}

private object Constants {
  private val Values = """(?i)VALUES\b""".r
  private val OfLiterals = {
    val token = """[\s\d.,()+-]|'(?:[^'\\]|\\.)*+'|NULL|TRUE|FALSE|DATE|TIMESTAMP|(?<=[\d.])(?:BD|[EDLSY])"""
    raw"(?is)VALUES(?:$token)*+(?:(?:AS\s+)?\w+\s*(?:\([\w\s,]*\))?)?".r
  }
}
