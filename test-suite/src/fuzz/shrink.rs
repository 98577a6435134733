//! Makes a failing list short: seeds in a batch, passes in a pipeline, statements in a program.

/// Drops ever smaller runs of `items` for as long as what is left still `fails`.
pub fn shrink<T: Clone>(mut items: Vec<T>, mut fails: impl FnMut(&[T]) -> bool) -> Vec<T> {
    let mut run: usize = items.len();
    while run > 1 {
        run = run.min(items.len()).div_ceil(2);
        let mut start: usize = 0;
        while start < items.len() {
            let rest: Vec<T> = [&items[..start], &items[items.len().min(start + run)..]].concat();
            if fails(&rest) {
                items = rest;
            } else {
                start += run;
            }
        }
    }
    items
}

#[test]
fn only_what_the_failure_needs_is_left() {
    assert_eq!(shrink((0..100).collect(), |rest| rest.contains(&17) && rest.contains(&80)), [17, 80]);
}
