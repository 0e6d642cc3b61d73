"""What the reports take and give: tables, the rules of a diff, and the types of their results."""
