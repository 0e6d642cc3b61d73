package exactcmp.spark

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

/** The passes that make one analyzed plan exact, in their order. Each tells `report` what it changes. */
private class Exactness(session: SparkSession, report: Finding => Unit, evaluates: Boolean) {
  val constants: Constants = new Constants(session, expressions, evaluates)

  def apply(plan: LogicalPlan): LogicalPlan =
    expressions(Substitutions(constants(plan), report), Conversions.Query)

  private def expressions(plan: LogicalPlan, purpose: Purpose): LogicalPlan =
    new Conversions(report, constants.written)(new Rewriter(report)(plan), purpose)
}
