package exactcmp.spark

import java.nio.CharBuffer

import org.apache.spark.sql.catalyst.trees.Origin

/**
 * Reads the SQL text and call site that Spark records for each node of a plan. Only these tell a
 * user's `double(id)` from a cast that Spark added.
 */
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

  /**
   * Whether the node's text is one call such as `double(id)`. A cast that Spark added has the text
   * of the whole comparison, which may only start with such a call.
   */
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

  /** Whether the node was made by `call_function`, and so has no SQL text. */
  def isCallByName(origin: Origin): Boolean =
    origin.stackTrace.flatMap(_.headOption).exists(_.getMethodName.startsWith("call"))
}
