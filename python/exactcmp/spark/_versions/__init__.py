"""What differs between releases of PySpark. `current` is the module for the installed one."""

from typing import TYPE_CHECKING

import pyspark

from exactcmp._common.versions import is_at_least

if TYPE_CHECKING or is_at_least(pyspark, "4.1"):
    from exactcmp.spark._versions import spark_4_1 as current
elif is_at_least(pyspark, "4.0"):
    from exactcmp.spark._versions import spark_4_0 as current
else:
    from exactcmp.spark._versions import spark_3_5 as current

__all__ = ["current"]
