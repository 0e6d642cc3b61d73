package exactcmp.tests

import java.util

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.catalog._
import org.apache.spark.sql.connector.expressions.Transform
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.connector.write._
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/** Spark comes with no table that takes UPDATE, MERGE or DELETE. This catalog has two, in memory. */
class MemoryCatalog extends TableCatalog {
  private val tables = Map("rewritten" -> new RewrittenTable, "filtered" -> new FilteredTable)

  override def name: String = "memory"
  override def initialize(name: String, options: CaseInsensitiveStringMap): Unit = ()
  override def loadTable(name: Identifier): Table = tables(name.name)
  override def listTables(namespace: Array[String]): Array[Identifier] = ???
  override def createTable(n: Identifier, s: StructType, p: Array[Transform], o: util.Map[String, String]): Table = ???
  override def alterTable(name: Identifier, changes: TableChange*): Table = ???
  override def dropTable(name: Identifier): Boolean = ???
  override def renameTable(from: Identifier, to: Identifier): Unit = ???
}

abstract class MemoryTable extends SupportsRead with SupportsWrite {
  private var stored = Array.empty[InternalRow]

  override def name: String = getClass.getSimpleName
  override def schema: StructType = StructType.fromDDL("id BIGINT, x DOUBLE, f FLOAT, price DECIMAL(9, 2)")
  override def capabilities: util.Set[TableCapability] =
    util.EnumSet.of(TableCapability.BATCH_READ, TableCapability.BATCH_WRITE)

  override def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder = () => new LocalScan {
    override def rows: Array[InternalRow] = stored
    override def readSchema: StructType = MemoryTable.this.schema
  }

  /** Every write replaces all the rows. */
  override def newWriteBuilder(info: LogicalWriteInfo): WriteBuilder = new WriteBuilder {
    override def buildForBatch: BatchWrite = new BatchWrite {
      override def createBatchWriterFactory(info: PhysicalWriteInfo): DataWriterFactory = Writers
      override def abort(messages: Array[WriterCommitMessage]): Unit = ()
      override def commit(messages: Array[WriterCommitMessage]): Unit =
        stored = messages.flatMap(_.asInstanceOf[Written].rows)
    }
  }
}

/** Spark itself works out the rows that UPDATE, MERGE and DELETE leave. */
class RewrittenTable extends MemoryTable with SupportsRowLevelOperations { table =>
  override def newRowLevelOperationBuilder(info: RowLevelOperationInfo): RowLevelOperationBuilder =
    () => new RowLevelOperation {
      override def command: RowLevelOperation.Command = info.command
      override def newScanBuilder(options: CaseInsensitiveStringMap): ScanBuilder = table.newScanBuilder(options)
      override def newWriteBuilder(info: LogicalWriteInfo): WriteBuilder = table.newWriteBuilder(info)
    }
}

/** It takes a DELETE only as filters, and keeps their text in a system property. */
class FilteredTable extends MemoryTable with SupportsDelete {
  override def deleteWhere(filters: Array[Filter]): Unit = System.setProperty("deleted", filters.mkString(" AND "))
}

case class Written(rows: Vector[InternalRow]) extends WriterCommitMessage

object Writers extends DataWriterFactory {
  override def createWriter(partition: Int, task: Long): DataWriter[InternalRow] = new DataWriter[InternalRow] {
    private var rows = Vector.empty[InternalRow]
    override def write(row: InternalRow): Unit = rows :+= row.copy()
    override def commit: WriterCommitMessage = Written(rows)
    override def abort(): Unit = ()
    override def close(): Unit = ()
  }
}
