package exactcmp.spark

import com.fasterxml.jackson.databind.ObjectMapper
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.{Command, LogicalPlan}
import org.apache.spark.sql.execution.CommandExecutionMode
import org.apache.spark.sql.execution.command.CreateViewCommand
import org.apache.spark.sql.internal.SQLConf

/** The JVM side of `xc.spark.check`. It works in any session, runs nothing, and answers in JSON. */
object Check {
  /** The analyzer itself runs these statements, or takes only their parts. */
  private val RunByAnalyzer = ".*ExecuteImmediate.*|Call|CompoundBody"

  def ofStatement(session: SparkSession, sql: String): String = within(session) {
    val parsed = session.sessionState.sqlParser.parsePlan(sql)
    if (withHiddenQueries(parsed, _ => true).exists(_.exists(_.nodeName.matches(RunByAnalyzer)))) {
      throw new IllegalArgumentException(
        "cannot check EXECUTE IMMEDIATE, CALL or a script without running it; check its statements one by one")
    }
    session.sessionState.executePlan(parsed, CommandExecutionMode.SKIP).analyzed match {
      case view: CreateViewCommand => ofPlan(session, view.plan)
      case statement => ofPlan(session, statement)
    }
  }

  def ofPlan(session: SparkSession, analyzed: LogicalPlan): String = within(session) {
    val findings = new ObjectMapper().createArrayNode()
    def add(finding: Finding): Unit = {
      val fields = findings.addObject()
        .put("text", finding.text)
        .put("operation", finding.operation)
        .put("left_type", finding.types.head.simpleString)
        .put("right_type", finding.types.last.simpleString)
        .put("remedy", finding.remedy)
      Version.position(finding.origin).foreach(fields.put("position", _))
      Version.callSite(finding.origin).foreach(fields.put("call_site", _))
    }
    withHiddenQueries(analyzed, _.resolved).foreach(new Exactness(session, add, evaluates = false)(_))
    findings.toString
  }

  private def within(session: SparkSession)(work: => String): String =
    SQLConf.withExistingConf(session.sessionState.conf)(work)

  /** A statement such as CREATE TABLE AS may keep its query apart from its children. */
  private def withHiddenQueries(plan: LogicalPlan, isWanted: LogicalPlan => Boolean): Seq[LogicalPlan] =
    plan +: plan.flatMap {
      case _: CreateViewCommand => Nil
      case command: Command => command.innerChildren.collect { case query: LogicalPlan if isWanted(query) => query }
      case _ => Nil
    }
}
