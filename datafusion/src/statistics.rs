//! The engine does not read a column whose minimum and maximum agree, but puts that value in its
//! place. A file's statistics leave NaN out, so for floats they must not count as exact.

use std::sync::Arc;

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{ColumnStatistics, Result};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfig};
use datafusion::datasource::source::DataSourceExec;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use exactcmp::internal::plain_type;

#[derive(Debug)]
pub struct ReadFloats;

impl PhysicalOptimizerRule for ReadFloats {
    fn name(&self) -> &str {
        "exact_read_floats"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        _: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let rewrite = |node: Arc<dyn ExecutionPlan>| {
            Ok(doubting_scan(&*node).map_or(Transformed::no(node), Transformed::yes))
        };
        Ok(plan.transform_up(rewrite)?.data)
    }
}

/// `None` unless this is a scan of a file with such a column.
fn doubting_scan(node: &dyn ExecutionPlan) -> Option<Arc<dyn ExecutionPlan>> {
    let scan = node.downcast_ref::<DataSourceExec>()?;
    let files = scan.data_source().downcast_ref::<FileScanConfig>()?;
    let statistics = files.file_groups.iter().flat_map(FileGroup::iter).flat_map(|f| &f.statistics);
    statistics.flat_map(|file| &file.column_statistics).find(|c| seems_constant(c))?;
    let mut files = files.clone();
    for group in &mut files.file_groups {
        for index in 0..group.len() {
            doubt(&mut group[index]);
        }
    }
    Some(Arc::new(scan.clone().with_data_source(Arc::new(files))))
}

fn doubt(file: &mut PartitionedFile) {
    let Some(statistics) = &mut file.statistics else { return };
    for column in &mut Arc::make_mut(statistics).column_statistics {
        if seems_constant(column) {
            column.max_value = column.max_value.clone().to_inexact();
        }
    }
}

fn seems_constant(column: &ColumnStatistics) -> bool {
    let greatest = column.max_value.get_value();
    greatest.is_some_and(|value| plain_type(&value.data_type()).is_floating())
        && column.min_value == column.max_value
}
