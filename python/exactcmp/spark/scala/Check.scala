package exactcmp.spark

import scala.collection.mutable
import scala.jdk.CollectionConverters._

import com.fasterxml.jackson.databind.ObjectMapper
import org.apache.spark.sql.catalyst.plans.logical.{Command, LogicalPlan}
import org.apache.spark.sql.catalyst.util.toPrettySQL
import org.apache.spark.sql.execution.command.CreateViewCommand

/** The JVM side of `xc.spark.check`. It works in any session, and runs no job. */
object Check {
  def findingsAsJson(analyzed: LogicalPlan): String = {
    val findings = mutable.Buffer.empty[Finding]
    withHiddenQueries(analyzed).foreach(new Rewriter(findings.append(_): Unit)(_))
    new ObjectMapper().writeValueAsString(findings.map(fields).distinct.asJava)
  }

  /** A statement such as CREATE TABLE AS may keep its query apart from its children. */
  private def withHiddenQueries(plan: LogicalPlan): Seq[LogicalPlan] = plan +: plan.flatMap {
    case _: CreateViewCommand => Nil
    case command: Command =>
      command.innerChildren.collect { case query: LogicalPlan if query.resolved => query }
    case _ => Nil
  }

  private def fields(finding: Finding): java.util.Map[String, Any] = Map[String, Any](
    "operation" -> finding.operation,
    "sides" -> finding.sides.map(toPrettySQL(_)).asJava,
    "types" -> finding.sides.map(_.dataType.simpleString).asJava,
    "position" -> Origins.position(finding.origin).map(Int.box).orNull,
    "call_site" -> finding.origin.pysparkErrorContext.map(_._2).orNull,
    "stays" -> finding.stays
  ).asJava
}
