package exactcmp.spark

import java.nio.CharBuffer

import org.apache.spark.sql.catalyst.trees.Origin

/** What a plan remembers of how it was written. Nothing else tells `double(id)` from coercion. */
private object Origins {
  private val CastFunction =
    """(?is)`?(tinyint|smallint|int|bigint|float|double|decimal)`?(?:\s|/\*.*?\*/|--[^\n]*+)*+\(""".r
  private val ParenthesisOrQuoted = """(?s)[()]|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`""".r

  def text(origin: Origin): Option[CharSequence] =
    for {
      // The indices are into the text that has the parameters' values in it.
      whole <- origin.sqlText.map(written => origin.positionMapper
        .filter(_.originalText == written).fold(written)(_.substitutedText))
      start <- origin.startIndex
      stop <- origin.stopIndex
      // The parser counts code points.
      points = whole.codePointCount(0, whole.length)
      if start <= stop && stop < points
    } yield {
      def offset(point: Int) = if (points == whole.length) point else whole.offsetByCodePoints(0, point)
      CharBuffer.wrap(whole, offset(start), offset(stop + 1))
    }

  /** The index into the text as the user wrote it. */
  def position(origin: Origin): Option[Int] =
    origin.startIndex.map(start => origin.positionMapper.fold(start)(_.mapToOriginal(start)))

  /** Whether the text is one call such as `double(id)`. Spark's casts have their comparison's text. */
  def isCastFunction(origin: Origin): Boolean = text(origin).exists { written =>
    CastFunction.findPrefixOf(written).nonEmpty && {
      var depth = 0
      val closing = ParenthesisOrQuoted.findAllMatchIn(written).find { token =>
        if (token.matched == "(") depth += 1 else if (token.matched == ")") depth -= 1
        depth == 0 && token.matched == ")"
      }
      closing.exists(_.end == written.length)
    }
  }

  /** Whether it comes from `call_function`, which has no text. */
  def isCallByName(origin: Origin): Boolean =
    origin.stackTrace.flatMap(_.headOption).exists(_.getMethodName.startsWith("call"))
}
