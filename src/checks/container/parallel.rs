//! Reading the members of a directory or a zip archive on several cores.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Each thread may hold a member of 16 MiB in memory.
const THREAD_LIMIT: usize = 4;

/// Returns the result of `read` for each of `items`, in order. The items are also started in order.
pub fn map<T: Sync, R: Send>(
    items: &[T],
    is_worth_threads: bool,
    read: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    if !is_worth_threads {
        return items.iter().map(read).collect();
    }
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(indices.map_while(|index| Some((index, read(items.get(index)?)))))
    };
    let mut results = thread::scope(|scope| {
        // If no thread can be started, this one does all the work.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads.min(THREAD_LIMIT)).filter_map(spawn).collect();
        let mut results = work();
        for helper in helpers {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|e| std::panic::resume_unwind(e)),
            );
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
