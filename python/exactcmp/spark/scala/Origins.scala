package exactcmp.spark

import java.nio.CharBuffer

import org.apache.spark.sql.catalyst.trees.Origin

/**
 * Reads the SQL text that Spark records for each node of a plan. In a plain session, only that text
 * tells a user's `double(id)` from a cast that Spark added.
 */
private object Origins {
  val CastFunctions: Seq[String] = Seq("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")
  private val CastFunction = {
    val gap = """(?:\s|/\*.*?\*/|--[^\n]*+)*+"""
    raw"(?is)(?:`?\w+`?$gap\.$gap)*`?(${CastFunctions.mkString("|")})`?$gap\(".r
  }
  private val ParenthesisOrQuoted = """(?s)[()]|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`""".r

  def text(origin: Origin): Option[CharSequence] =
    for {
      whole <- Version.source(origin)
      start <- origin.startIndex
      stop <- origin.stopIndex
      // The parser counts code points.
      points = whole.codePointCount(0, whole.length)
      if start <= stop && stop < points
    } yield {
      def offset(point: Int) = if (points == whole.length) point else whole.offsetByCodePoints(0, point)
      CharBuffer.wrap(whole, offset(start), offset(stop + 1))
    }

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
}
