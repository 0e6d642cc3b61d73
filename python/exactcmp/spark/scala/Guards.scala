package exactcmp.spark

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Expression, UnaryExpression}
import org.apache.spark.sql.catalyst.expressions.codegen.{CodeGenerator, CodegenContext, ExprCode}
import org.apache.spark.sql.catalyst.expressions.codegen.Block._
import org.apache.spark.sql.types.{DataType, DecimalType}

/** A cast of a number that fails if it loses the value. */
case class Lossless(child: Expression, converter: Converter) extends UnaryExpression with NullForNull {
  override def dataType: DataType = converter.to
  override def prettyName: String = "exact_cast"
  override protected def flatArguments: Iterator[Any] = Iterator(child, dataType.simpleString)
  override protected def nullSafeEval(value: Any): Any = converter(value)
  override protected def doGenCode(context: CodegenContext, result: ExprCode): ExprCode =
    defineCodeGen(context, result, converter.code(context, child.dataType, _))
  override protected def withNewChildInternal(other: Expression): Expression = copy(other)
}

/** An array, map or struct, unchanged. It fails if the cast that follows would lose a member. */
case class LosslessMembers(child: Expression, converter: Converter) extends Boxed {
  override def dataType: DataType = child.dataType
  override def prettyName: String = "exact_members"
  override def of(value: Any): Any = {
    converter.check(value, child.dataType)
    value
  }
  override protected def withNewChildInternal(other: Expression): Expression = copy(other)
}

/**
 * `greatest` (with `sign` 1) or `least` (with -1) of numbers of several types. It chooses exactly,
 * and then converts only the one that it chose. A child that has the result's type is not converted.
 */
case class LosslessExtreme(sign: Int, children: Seq[Expression], converters: Seq[Converter]) extends Expression {
  override def dataType: DataType = converters.head.to
  override def nullable: Boolean = children.forall(_.nullable)
  override def foldable: Boolean = children.forall(_.foldable)
  override def prettyName: String = if (sign > 0) "exact_greatest" else "exact_least"
  override protected def flatArguments: Iterator[Any] = children.iterator

  override def eval(input: InternalRow): Any = {
    val present = children.map(_.eval(input)).zip(converters).filter(_._1 != null)
    val best = present.reduceOption((a, b) => if (sign * Printed.orderOfAny(b._1, a._1) > 0) b else a)
    best.map { case (value, converter) => converter(value) }.orNull
  }

  override protected def doGenCode(context: CodegenContext, result: ExprCode): ExprCode = {
    val values = children.map(_.genCode(context))
    def beats(a: Int, b: Int) = {
      val sides = Seq(a, b).map(at => children(at).dataType -> values(at).value.toString)
      val asPrinted = sides.exists(_._1.isInstanceOf[DecimalType]) && sides.exists(it => Coercion.isFloat(it._1))
      s"(${values(b).isNull} || $sign * ${Call("order", asPrinted, sides: _*)} >= 0)"
    }
    val branches = children.indices.map { at =>
      val (from, value) = (children(at).dataType, values(at).value.toString)
      val wins = s"!${values(at).isNull}" +: children.indices.drop(at + 1).map(beats(at, _))
      val converted = if (from == dataType) value else converters(at).code(context, from, value)
      s"if (${wins.mkString(" && ")}) { ${result.value} = $converted; } else"
    }
    result.copy(code = values.map(_.code).reduce(_ + _) + code"""
      boolean ${result.isNull} = false;
      ${CodeGenerator.javaType(dataType)} ${result.value} = ${CodeGenerator.defaultValue(dataType)};
      ${branches.mkString(" ")} { ${result.isNull} = true; }""")
  }

  override protected def withNewChildrenInternal(others: IndexedSeq[Expression]): Expression =
    copy(children = others)
}
