//! A session's builder registers functions again, in any order. So one that was replaced under an
//! alias, as `power` is by a user's `pow`, could take that name back.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

type Names<F> = fn(&F) -> (&str, &[String]);

/// The functions, in an order that gives each name to the one that has it now.
pub fn in_order<F>(registry: &HashMap<String, Arc<F>>, names: Names<F>) -> Option<Vec<Arc<F>>> {
    let mut functions: Vec<_> = registry.values().cloned().collect();
    functions.sort_by_cached_key(|function| Reverse(successors(function, registry, names)));
    Some(functions)
}

/// The length of the longest chain of later functions, each with a name of the one before.
fn successors<F>(function: &Arc<F>, registry: &HashMap<String, Arc<F>>, names: Names<F>) -> usize {
    let (name, aliases) = names(function);
    let holders =
        aliases.iter().map(String::as_str).chain([name]).filter_map(|name| registry.get(name));
    let later = holders.filter(|holder| !Arc::ptr_eq(holder, function));
    later.map(|holder| 1 + successors(holder, registry, names)).max().unwrap_or(0)
}
