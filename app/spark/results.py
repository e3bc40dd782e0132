"""What a run gives: rows of text, still on the executors, in the order of the offers."""

from collections.abc import Sequence
from typing import NamedTuple

from pyspark import RDD
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StringType, StructField, StructType


class Result(NamedTuple):
    header: Sequence[str]
    rows: RDD

    def frame(self, spark: SparkSession) -> DataFrame:
        schema = StructType([StructField(name, StringType()) for name in self.header])
        frame = spark.createDataFrame(self.rows, schema, verifySchema=False)
        numbers = {name: frame[name].cast("double") for name in self.header if name == "score"}
        return frame.withColumns(numbers)
