"""The public reports: audits, diffs, recoveries and explanations, in one process or on Spark."""
