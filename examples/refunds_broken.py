"""Refunds one order, and pays three customers. Run it with `python -m exactcmp watch`."""

import io

import pandas as pd

ORDERS = """order_id,customer
1234567890123456789,Ada
1234567890123456790,Ben
1234567890123456791,Cy
"""
# The second refund has no order.
REFUNDS = """order_id,amount
1234567890123456790,25.0
,5.0
"""

orders = pd.read_csv(io.StringIO(ORDERS))
refunds = pd.read_csv(io.StringIO(REFUNDS))
paid = orders.merge(refunds.dropna(), on="order_id")
print(paid["customer"].tolist())
